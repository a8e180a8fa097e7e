/** Each series' value, by its name with its labels. */
export async function metricsOf(bus): Promise<Record<string, number>> {
  const { body } = await bus.as("operator:olu").get("/metrics");
  return Object.fromEntries([...body.matchAll(/^(\w\S*) (\S+)$/gm)].map(([, name, value]) => [name, Number(value)]));
}
