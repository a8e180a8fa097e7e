import { join } from "node:path";
import { QUICK_JVM } from "./kafka.js";
import { freePort, launch, removeFolder, type ServerProcess, scratchFolder, urlAnswers } from "./process.js";
import { APICURIO_JAR, apicurio } from "./programs.js";

export interface RegistryServer extends ServerProcess {
  url: string;
  stop(): Promise<void>;
}

/** Apicurio, through its Confluent API. It keeps schemas in memory, so a restart forgets them. */
export async function startRegistry(): Promise<RegistryServer> {
  const jar = join(await apicurio.folder(), APICURIO_JAR);
  const folder = await scratchFolder("registry");
  const port = await freePort();
  const url = `http://127.0.0.1:${port}/apis/ccompat/v6`;
  const server = await launch({
    command: "java",
    args: [...QUICK_JVM, "-Dquarkus.http.host=127.0.0.1", `-Dquarkus.http.port=${port}`, "-jar", jar],
    folder,
    probe: () => urlAnswers(`${url}/subjects`),
  });
  return Object.assign(server, { url, stop: () => server.kill().then(() => removeFolder(folder)) });
}
