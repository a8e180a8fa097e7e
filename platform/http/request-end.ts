import type { FastifyReply } from "fastify";

/** Calls the listener once, when the reply has been sent or the caller has hung up, which may already be so. */
export function whenOver({ raw: response, request }: FastifyReply, listener: () => void): void {
  const { socket } = request.raw;
  if (response.closed || socket.destroyed) {
    listener();
  } else if (response.socket) {
    response.once("close", listener);
  } else {
    // A pipelined request waits its turn for the socket, and Node does not tell its response if that closes first.
    const end = (): void => {
      socket.off("close", end);
      response.off("close", end);
      listener();
    };
    socket.setMaxListeners(0).once("close", end);
    response.once("close", end);
  }
}
