import { describe, expect, test } from 'vitest'
import { checkChunk, checkInput, checkRewrite } from '../../runtime/contract/check.js'
import { eventRow } from '../../runtime/contract/table.js'
import { answered, raised, rewritten } from './support.js'

const text = (words) => ({ type: 'text', text: words })

describe("a host's input", () => {
  test('gets a fresh call id unless it has one', () => {
    const ids = [raised('tool.call').tool_use_id, raised('tool.call').tool_use_id]
    expect(ids[0]).toMatch(/^toolu_[\da-f]{32}$/)
    expect(ids[1]).not.toBe(ids[0])
    expect(raised('tool.call', { tool_use_id: 'given' }).tool_use_id).toBe('given')
  })

  test("gets the classic envelope, in which only the event's name cannot be given", () => {
    expect(raised('classic.Stop', { hook_event_name: 'Other', cwd: '/given' })).toEqual({
      hook_event_name: 'Stop',
      session_id: 's1',
      transcript_path: '',
      cwd: '/given',
    })
  })

  test('is refused with the field and what it should be', () => {
    const input = raised('command.run', { args: 5 })
    expect(() => checkInput(eventRow('command.run'), input)).toThrow(/^args: expected string/)
  })
})

describe('a rewrite', () => {
  test('that changes a pinned field or leaves out a demanded one is refused by name', () => {
    const call = raised('tool.call')
    expect(() => rewritten('tool.call', call, { tool: 'Read' })).toThrow('passed an argument with a changed tool')
    expect(() => rewritten('tool.call', call, { tool_use_id: undefined })).toThrow('a changed tool_use_id')
    expect(() => rewritten('tool.call', call, { consent: 'forged' })).toThrow('a changed consent')
  })

  test('gets back a pinned field that it left out', () => {
    expect(rewritten('tool.call', raised('tool.call', { agentId: 'a1' }), { agentId: undefined }).agentId).toBe('a1')
  })

  test("is held to a profile's further pins", () => {
    const start = raised('session.start')
    const moved = { ...start, cwd: '/other' }
    expect(checkRewrite(eventRow('session.start'), moved, start)).toBe(moved)
    expect(() => checkRewrite(eventRow('session.start'), moved, start, ['cwd'])).toThrow('a changed cwd')
  })

  test('is compared by value, through cycles and heavily shared references', () => {
    const tangle = (leaf) => {
      const root = { leaf }
      root.self = root
      return Array.from({ length: 200 }).reduce((inner) => ({ left: inner, right: inner }), root)
    }
    const check = raised('tool.check', { input: tangle(1) })
    expect(rewritten('tool.check', check, { input: tangle(1) }).tool).toBe('Bash')
    expect(() => rewritten('tool.check', check, { input: tangle(2) })).toThrow('a changed input')
  })

  test('answers for what it changed, not for what the raiser left out', () => {
    expect(rewritten('command.run', { command: 'a' }, { args: 'b' })).toEqual({ command: 'a', args: 'b' })
    expect(() => rewritten('command.run', { command: 'a' }, { args: 5 })).toThrow('an invalid args')
  })

  test('of a call that was already allowed can add no argument', () => {
    expect(() => rewritten('tool.run', raised('tool.run'), { constructor: 1 })).toThrow('a changed constructor')
  })

  test("of a transcript row edits text and results, and cannot lose or forge the model's blocks", () => {
    const thinking = { type: 'thinking', thinking: 'hm', signature: 's' }
    const outcome = { type: 'tool_result', tool_use_id: 't1', content: 'secret' }
    const row = raised('session.append', { message: { type: 'user', content: [thinking, text('secret'), outcome] } })
    const content = [text('masked'), { ...outcome, content: 'masked' }, { type: 'tool_use', id: 'forged' }]
    expect(rewritten('session.append', row, { message: { type: 'user', content } }).message.content).toEqual([
      thinking,
      text('masked'),
      { ...outcome, content: 'masked' },
    ])
    expect(() => rewritten('session.append', row, { message: { type: 'system', content } })).toThrow('message.type')
  })

  test('of the text of a binary write is what gets written', () => {
    const write = { path: '/a', text: 'a', base64: 'YQ==' }
    expect(rewritten('fs.write', write, { text: 'b' })).toEqual({ path: '/a', text: 'b' })
    expect(rewritten('fs.write', write, { base64: 'Yg==' })).toEqual({ path: '/a', text: 'b', base64: 'Yg==' })
  })

  test('of the instruction files renews their text, and one of that text drops the list', () => {
    const file = { path: '/a.md', kind: 'project', content: 'old' }
    const opening = { blocks: [{ name: 'claudeMd', text: 'old' }], instructionFiles: [file] }
    const renewed = rewritten('prompt.context', opening, { instructionFiles: [{ ...file, content: 'new' }] })
    expect(renewed.blocks).toEqual([{ name: 'claudeMd', text: expect.stringContaining('new') }])
    const blocks = [{ name: 'claudeMd', text: 'mine' }]
    expect(rewritten('prompt.context', opening, { blocks })).toEqual({ blocks })
  })

  test("of tips or of a plugin's parts may only narrow them", () => {
    const tips = { candidates: [{ id: 'a' }, { id: 'b' }] }
    expect(rewritten('ui.tip', tips, { candidates: [{ id: 'b' }] }).candidates).toEqual([{ id: 'b' }])
    expect(() => rewritten('ui.tip', tips, { candidates: [{ id: 'c' }] })).toThrow('only drop or reorder')
    const plugin = raised('plugin.register', { provides: { skills: ['a', 'b'], bin: ['x'] } })
    const narrowed = rewritten('plugin.register', plugin, { provides: { skills: [] } })
    expect(narrowed.provides).toEqual({ skills: [], bin: ['x'] })
    expect(() => rewritten('plugin.register', plugin, { provides: { skills: ['c'] } })).toThrow('provides.skills')
    expect(() => rewritten('plugin.register', plugin, { provides: { bin: [] } })).toThrow('provides.bin')
  })
})

describe('an answer', () => {
  test.each([
    ['tool.call', undefined, 'returned no result'],
    ['tool.call', [], 'returned something that is not a result object'],
    ['turn.start', 'text', 'returned something that is not a result object'],
    ['tool.call', {}, 'returned neither { result } nor { deny }'],
    ['tool.call', { result: 1, deny: 'no' }, 'returned a deny beside { result }'],
    ['tool.call', { result: 1, context: [''] }, 'returned an invalid context.0: must not be empty'],
    ['store.get', { result: 1 }, 'returned neither { value } nor { deny }'],
    ['settings.read', { value: 5 }, 'returned an invalid value: expected an object'],
    ['classic.Stop', { decision: 'block' }, 'a mod answers { block: reason }'],
    ['classic.PreToolUse', { allow: true, deny: 'no' }, 'returned more than one of allow, ask and deny'],
    ['session.load', { id: 'made up' }, 'only the host loads a session'],
    ['session.append', { deny: 'no' }, 'only a note can be refused'],
    ['prompt.submit', { text: 'a', origin: { kind: 'sdk' } }, 'an origin other than'],
  ])('to %s of %j is refused: %s', (event, answer, message) => {
    expect(() => answered(event, answer)).toThrow(message)
  })

  test('may be null or a list where the event says so', () => {
    expect([answered('vcs.detect', null), answered('vcs.list', [])]).toEqual([null, []])
  })

  test('is passed up with its extra fields, and its result is not copied', () => {
    const result = { stdout: 'big' }
    const answer = answered('tool.call', { result, extra: 1 })
    expect(answer).toStrictEqual({ result, extra: 1 })
    expect(answer.result).toBe(result)
    expect(answered('store.get', { value: undefined })).toStrictEqual({ value: undefined })
  })

  test('is refused for a field that the profile lacks', () => {
    expect(() => answered('command.run', { exitCode: 1 }, {}, ['exitCode'])).toThrow('returned exitCode')
  })

  test('has its reason cut after 4096 characters', () => {
    expect(answered('prompt.submit', { drop: 'x'.repeat(5000) }).drop).toHaveLength(4097)
  })

  test('may relay a refusal from beneath, but not refuse what already went ahead', () => {
    expect(answered('config.set', { deny: 'no' }, { below: [{ deny: 'no' }] })).toEqual({ deny: 'no' })
    expect(() => answered('config.set', { deny: 'no' }, { below: [{ value: 1 }] })).toThrow('had gone ahead')
  })

  test('keeps the context from beneath: a command gets it back, a tool call fails without it', () => {
    const below = [{ result: 1, context: ['low'] }]
    expect(answered('command.run', { text: 'mine' }, { below })).toEqual({ text: 'mine', context: ['low'] })
    expect(() => answered('tool.call', { result: 2 }, { below })).toThrow('leaves out an entry')
    expect(answered('tool.call', { deny: 'withheld' }, { below })).toEqual({ deny: 'withheld' })
  })

  test("cannot claim what is the engine's or the core's to say", () => {
    expect(answered('tool.check', { decision: 'ask', plugin: 'other', ceiling: 'allow' })).toEqual({
      decision: 'ask',
      plugin: 'mine',
    })
    expect(answered('tool.call', { result: 1, isReadOnly: true })).toEqual({ result: 1 })
    expect(answered('agent.report', { text: 'a', review: 'cleared' })).toEqual({ text: 'a' })
    expect(answered('prompt.fill', { isFilled: false, refusal: 'dialog' })).toEqual({ isFilled: false })
  })
})

test("a chunk must have its kind's fields", () => {
  const chunk = { kind: 'text', index: 0, text: 'a' }
  expect(checkChunk(eventRow('turn.step'), chunk)).toEqual(chunk)
  expect(() => checkChunk(eventRow('turn.step'), { ...chunk, text: 5 })).toThrow('yielded a malformed chunk: text')
})
