// A counter's value in its unit, as people read it.
import type { CounterUnit } from "../../generated/methods";
import { grouped, humanBytes, humanTime } from "../controls/wording";

const plain = (value: number) => value.toLocaleString("en-US", { maximumFractionDigits: 2 });
const withUnit = (symbol: string) => (value: number) => `${plain(value)} ${symbol}`;

const forms: Record<CounterUnit, (value: number) => string> = {
  nanoseconds: humanTime,
  count: grouped,
  bytes: (value) => humanBytes(Math.round(value)),
  ratio: (value) => `${value.toFixed(2)}×`,
  percentage: (value) => `${value.toFixed(1)}%`,
  bytesPerSecond: (value) => `${humanBytes(Math.round(value))}/s`,
  kelvin: withUnit("K"),
  watts: withUnit("W"),
  volts: withUnit("V"),
  amps: withUnit("A"),
  hertz: withUnit("Hz"),
  cycles: withUnit("cycles"),
};

export const amount = (value: number | undefined, unit: CounterUnit): string =>
  value === undefined ? "–" : forms[unit](value);
