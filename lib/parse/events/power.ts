import { alias, id, integer, optional, rest, word } from '../fields.js'
import { defineEvent } from '../payload.js'

const CLOCK_FIELDS = 'name state cpu_id'

const clock = defineEvent(
  { name: word, state: integer, cpu_id: optional(id) },
  {
    protobuf: {
      clock_enable: [14, CLOCK_FIELDS],
      clock_disable: [15, CLOCK_FIELDS],
      clock_set_rate: [16, CLOCK_FIELDS],
    },
    // bus_clk state=5000000000 cpu_id=0
    layouts: [/^(?<name>[^\s=]+) state=(?<state>\d+)(?: cpu_id=(?<cpu_id>\d+))?/],
  },
)

// gpu_clk
const clk = defineEvent(
  { name: word },
  {
    protobuf: { clk_enable: [320, 'name'], clk_disable: [321, 'name'] },
    layouts: [/^(?<name>[^\s=]+)$/],
  },
)

// name=ldo3
const regulator = defineEvent(
  { name: rest },
  {
    protobuf: {
      regulator_disable: [60, 'name'],
      regulator_disable_complete: [61, 'name'],
      regulator_enable: [62, 'name'],
      regulator_enable_complete: [63, 'name'],
    },
  },
)

export const POWER_EVENTS = {
  // state=4294967295 cpu_id=0
  cpu_idle: defineEvent({ state: integer, cpu_id: id }, { protobuf: { cpu_idle: [13, 'state cpu_id'] } }),
  cpu_frequency: defineEvent({ state: integer, cpu_id: id }, { protobuf: { cpu_frequency: [11, 'state cpu_id'] } }),
  // min=300000 max=2000000 cpu_id=4
  cpu_frequency_limits: defineEvent(
    { min: alias(integer, 'min_freq'), max: alias(integer, 'max_freq'), cpu_id: id },
    { protobuf: { cpu_frequency_limits: [12, 'min_freq max_freq cpu_id'] } },
  ),

  clock_set_rate: clock,
  clock_enable: clock,
  clock_disable: clock,
  // gpu_clk 710400000
  clk_set_rate: defineEvent(
    { name: word, rate: integer },
    {
      protobuf: { clk_set_rate: [322, 'name rate'] },
      layouts: [/^(?<name>[^\s=]+) (?<rate>\d+)$/],
    },
  ),
  clk_enable: clk,
  clk_disable: clk,

  regulator_enable: regulator,
  regulator_enable_complete: regulator,
  regulator_disable: regulator,
  regulator_disable_complete: regulator,
  regulator_set_voltage: defineEvent(
    { name: word, min: integer, max: integer },
    {
      protobuf: { regulator_set_voltage: [65, 'name min max'] },
      // name=ldo3 (1200000-1300000)
      layouts: [/^name=(?<name>.+) \((?<min>-?\d+)-(?<max>-?\d+)\)$/],
    },
  ),
  regulator_set_voltage_complete: defineEvent(
    { name: word, val: integer },
    {
      protobuf: { regulator_set_voltage_complete: [66, 'name val'] },
      // name=ldo3, val=1200000
      layouts: [/^name=(?<name>.+), val=(?<val>-?\d+)$/],
    },
  ),

  suspend_resume: defineEvent(
    { action: word, val: integer, start: word },
    {
      protobuf: { suspend_resume: [113, 'action val start'] },
      // suspend_enter[3] begin
      layouts: [/^(?<action>[^\s[]+)\[(?<val>-?\d+)\] (?<start>begin|end)$/],
      normalize(args): void {
        if (/\d/.test(args.start)) args.start = args.start.includes('1') ? 'begin' : 'end'
      },
    },
  ),
}
