import { InvalidArgumentError, Option } from "commander";

export function configOption(): Option {
  return new Option("--config <file>", "the configuration").env("ESCBUS_CONFIG").default("escbus.yaml");
}

export function dataOption(): Option {
  return new Option("--data <folder>", "the embedded bus's data and secret").env("ESCBUS_DATA").default(".escbus");
}

export function jsonOption(): Option {
  return new Option("--json", "print JSON");
}

export function wholeNumber(min: number, max: number): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) >= min && Number(text) <= max) return Number(text);
    throw new InvalidArgumentError(`It must be a whole number from ${min} to ${max}.`);
  };
}
