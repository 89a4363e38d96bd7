import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { checkInput } from '../../runtime/contract/check.js'
import { PROFILES } from '../../runtime/contract/profiles.js'
import { Refusal } from '../../runtime/contract/rows/row.js'
import {
  EVENT_NAMES,
  eventRow,
  GRANT_NAMES,
  isOpEvent,
  METHOD_NAMES,
  methodRow,
  STREAMING_EVENTS,
} from '../../runtime/contract/table.js'
import { answered, callerWith, raised, rewritten } from './support.js'

const ENGINE_EVENTS = EVENT_NAMES.filter((name) => !isOpEvent(name))
const eventOf = (method) => methodRow(method).event ?? method

function endsInValueOrRefusal(run) {
  try {
    run()
  } catch (error) {
    expect(error).toBeInstanceOf(Refusal)
  }
}

test("the table has Claude Code's 64 engine events, and its 35 classic ones beside Qwen's three", () => {
  const isClassic = (name) => name.startsWith('classic.')
  const telemetry = EVENT_NAMES.filter((name) => name.startsWith('telemetry.'))
  expect([...ENGINE_EVENTS.filter((name) => !isClassic(name)), ...telemetry]).toHaveLength(64)
  expect(EVENT_NAMES.filter(isClassic)).toHaveLength(38)
})

test("it has all 115 methods of $ but ui.resolve, which is the guest's own", () => {
  expect(METHOD_NAMES).toHaveLength(114)
  expect(METHOD_NAMES).not.toContain('ui.resolve')
})

test('every method raises an event of the table, and every op has its method', () => {
  expect(METHOD_NAMES.filter((name) => !eventRow(eventOf(name)))).toEqual([])
  expect(EVENT_NAMES.filter((name) => isOpEvent(name) && !methodRow(name))).toEqual([])
})

test('a row is built once, and the names of Object.prototype are no rows', () => {
  expect(eventRow('tool.call')).toBe(eventRow('tool.call'))
  for (const name of ['constructor', '__proto__', 'toString', '']) {
    expect([eventRow(name), methodRow(name), isOpEvent(name)]).toEqual([undefined, undefined, false])
  }
})

test('the streaming events are the rows that check chunks, and other streams say how to make chunks', () => {
  expect(EVENT_NAMES.filter((name) => eventRow(name).chunk).sort()).toEqual([...STREAMING_EVENTS].sort())
  const streams = METHOD_NAMES.filter((name) => methodRow(name).kind === 'stream')
  expect(streams.filter((name) => !methodRow(name).chunksOf)).toEqual(['process.spawn'])
})

test('a profile names only events and methods that exist', () => {
  for (const { events = [], methods = [], alsoPinned, refusedInResults } of Object.values(PROFILES)) {
    const named = [...events, ...Object.keys(alsoPinned), ...Object.keys(refusedInResults)]
    expect(EVENT_NAMES).toEqual(expect.arrayContaining(named))
    expect(METHOD_NAMES).toEqual(expect.arrayContaining([...methods]))
  }
})

test('a call needs a grant unless it draws, keeps its own data, waits, registers or reads a plain fact', () => {
  const isOwnAffair = (name) => /^(ui|state|store|clock|theme|wasm)\./.test(name)
  const free = METHOD_NAMES.filter((name) => !isOwnAffair(name) && !eventRow(eventOf(name)).grant)
  expect(free.sort()).toEqual([
    'command.list',
    'command.register',
    'session.cwd',
    'session.id',
    'session.info',
    'session.model',
    'session.redact',
    'session.repo',
    'session.root',
    'session.surface',
    'session.surfaces',
    'session.turns',
    'session.usage',
    'session.version',
    'session.waitUntil',
    'tool.list',
    'tool.register',
  ])
  expect(GRANT_NAMES).toEqual(expect.arrayContaining(EVENT_NAMES.flatMap((name) => eventRow(name).grant ?? [])))
})

test('only a command has no neutral answer', () => {
  expect(ENGINE_EVENTS.filter((name) => !eventRow(name).neutral)).toEqual(['command.run'])
})

test('every op and every gate can be refused for a plugin that fails closed', () => {
  const gates = [
    'tool.call',
    'tool.run',
    'tool.check',
    'tool.judge',
    'prompt.submit',
    'agent.spawn',
    'config.set',
    'plugin.register',
    'classic.PreToolUse',
    'classic.PermissionRequest',
    'classic.UserPromptSubmit',
  ]
  for (const name of [...gates, ...EVENT_NAMES.filter(isOpEvent)]) {
    const refusal = eventRow(name).refuse('the guard is down', raised(name))
    expect(JSON.stringify(answered(name, refusal)), name).toContain('the guard is down')
  }
})

describe.each(ENGINE_EVENTS)('%s', (name) => {
  test('can be raised with the least input, passed on as a copy and answered neutrally', () => {
    const row = eventRow(name)
    const input = raised(name)
    checkInput(row, input)
    expect(rewritten(name, input, {})).toMatchObject(input)
    const neutral = row.neutral?.(input) ?? (name === 'command.run' ? {} : null)
    expect(answered(name, neutral, { input, below: [neutral] })).toEqual(neutral)
  })
})

describe('whatever data a mod hands over, the outcome is a value or a refusal', () => {
  const key = fc.constantFrom(
    'text',
    'path',
    'tool',
    'name',
    'id',
    'key',
    'value',
    'result',
    'deny',
    'context',
    'message',
    'content',
    'type',
    'to',
    'blocks',
    'candidates',
    'provides',
    'props',
    'base64',
    '__proto__',
    'constructor',
  )
  const { data } = fc.letrec((tie) => ({
    data: fc.oneof(
      { maxDepth: 3 },
      fc.constantFrom(undefined, null, true, 0, -1, NaN, 1n, '', 'a', 'text', 'user', '/a'),
      fc.array(tie('data'), { maxLength: 2 }),
      fc.dictionary(key, tie('data'), { maxKeys: 4, noNullPrototype: true }),
    ),
  }))
  const runs = { seed: 4, numRuns: 4000 }
  // The guest has put these arguments through JSON or String before a row sees them.
  const unprepared = METHOD_NAMES.filter((name) => !methodRow(name).prepare)

  test('as arguments', () => {
    fc.assert(
      fc.property(fc.constantFrom(...unprepared), fc.array(data, { maxLength: 3 }), (name, args) => {
        endsInValueOrRefusal(() => methodRow(name).pack(args, callerWith()))
      }),
      runs,
    )
  })

  test('as a rewrite', () => {
    fc.assert(
      fc.property(fc.constantFrom(...EVENT_NAMES), fc.dictionary(key, data, { maxKeys: 2 }), (name, change) => {
        endsInValueOrRefusal(() => rewritten(name, raised(name), change))
      }),
      runs,
    )
  })

  test('as an answer', () => {
    fc.assert(
      fc.property(fc.constantFrom(...EVENT_NAMES), data, (name, answer) => {
        endsInValueOrRefusal(() => answered(name, answer))
      }),
      runs,
    )
  })
})
