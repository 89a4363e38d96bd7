import { expect, test, vi } from 'vitest'
import { checkInput } from '../../runtime/contract/check.js'
import { eventRow, methodRow } from '../../runtime/contract/table.js'
import { callerWith, packed, unpacked } from './support.js'

const origin = { kind: 'plugin', name: 'mine' }
const ref = { plugin: 'mine', key: 'k' }
const spec = { name: 'a', description: 'd' }
const freshId = expect.stringMatching(/^toolu_/)
const content = [{ type: 'text', text: 'a' }]

test.each([
  ['fs.read', ['a/../b', { offset: 1 }], { path: '/project/b', as: 'text', offset: 1 }],
  ['fs.write', ['a', { base64: 'YQ==' }], { path: '/project/a', text: 'a', base64: 'YQ==' }],
  ['fs.rename', ['a', '/b'], { from: '/project/a', to: '/b' }],
  ['process.open', [{ argv: ['cat'] }], { argv: ['cat'], cwd: '/project' }],
  ['process.read', [{ token: 't' }], { token: 't', as: 'text' }],
  ['vcs.detect', [{ path: 'src' }], { path: '/project/src' }],
  ['http.stream', ['https://example.test', undefined, { signal: true }], { url: 'https://example.test' }],
  ['store.get', ['k', { isVersioned: false }], { key: 'k' }],
  ['state.set', [ref, null, { ifVersion: undefined }], { ...ref, value: null }],
  ['session.send', [{ to: { agentId: 'a1' }, text: 'hi' }], { to: 'a1', text: 'hi', origin }],
  ['session.waitUntil', [undefined, { label: 'sync' }], { label: 'sync' }],
  ['session.compact', [], { trigger: 'plugin' }],
  ['prompt.submit', [{ text: 'go', origin: { kind: 'composer' } }], { text: 'go', wait: false, origin }],
  ['config.set', [{ key: 'k', value: 1, origin: { kind: 'composer' } }], { key: 'k', value: 1, origin }],
  ['ui.log', [], { text: 'undefined', to: 'transcript' }],
  ['ui.focus', [{ requestId: 'p', key: 'b' }], { requestId: 'p', plugin: 'mine', element: 'b', origin }],
  ['ui.scroll', [{ to: 'end', in: 'p' }], { requestId: 'p', to: 'end', block: 'nearest', origin }],
  ['tool.call', [{ tool: 'Read', tool_use_id: 'x', agentId: 'a' }], { tool: 'Read', tool_use_id: freshId }],
  ['tool.register', [{ ...spec, runsCode: false }], { ...spec, inputSchema: { type: 'object' } }],
  [
    'model.complete',
    [{ model: 'm', prompt: [{ role: 'user', content }] }],
    { model: 'm', prompt: 'a', promptMessages: [{ role: 'user', content }] },
  ],
])('$.%s packs %j into a valid event', (method, args, event) => {
  const input = packed(method, ...args)
  expect(input).toStrictEqual(event)
  checkInput(eventRow(methodRow(method).event ?? method), input)
})

test.each([
  ['fs.read', [7], 'path: expected string'],
  ['ui.open', [{ id: 'a', focus: false }], 'focus: is true or left out'],
  ['ui.toast', ['a', { key: 'k' }], 'key and priority need place'],
  ['ui.ask', ['Q?', ['a', 'b', 'c', 'd', 'e']], 'at most four'],
  ['ui.render', [{ plugin: 'a', component: 'b', props: {} }], 'only within a ui.render hook'],
  ['prompt.media', [{ id: 'a' }], 'only within a prompt.submit hook'],
  ['clock.every', [0], 'ms: '],
  ['store.set', ['k', 'é'.repeat(2 * 1024 * 1024)], 'limit of 4 MiB'],
  ['state.set', [{ plugin: 'other', key: 'k' }, 1], 'only other writes'],
  ['session.messages', [{ last: 1, after: 'u' }], 'not both'],
  ['session.append', [{ message: { type: 'user', content, name: 'other.note' } }], 'must be mine.<word>'],
  ['wasm.compile', ['a.wasm'], 'mod-run does not support WebAssembly'],
  ['theme.clear', [], 'mod-run does not support themes'],
])('$.%s refuses a bad call and says why', (method, args, reason) => {
  expect(() => packed(method, ...args)).toThrow(reason)
})

test('a call that waits for an idle session is refused beneath any hook that the turn waits on', () => {
  const calls = [['prompt.submit', { text: 'go' }], ['command.run', { command: 'a' }], ['session.compact']]
  for (const [method, ...args] of calls) {
    const from = (...within) => methodRow(method).pack(args, callerWith({ within }))
    expect(() => from('store.get', 'tool.call')).toThrow('called from a tool.call hook')
    expect(() => from('classic.Stop')).toThrow('called from a classic.Stop hook')
    expect(from('turn.complete')).toEqual(from('classic.SessionStart'))
  }
})

test('state is not written while drawing', () => {
  const caller = callerWith({ within: ['ui.render'] })
  expect(() => methodRow('state.set').pack([ref, 1], caller)).toThrow('only reads state')
})

test('the prompt box is shown only to a mod whose source reads it', async () => {
  const invoke = vi.fn(async () => ({ text: 'draft', cursor: 5 }))
  const fill = (calls) =>
    unpacked('prompt.fill', [{ text: 'a' }], { isFilled: true }, { caller: callerWith({ calls }), invoke })
  expect(await fill([])).toEqual({ isFilled: true, text: '', cursor: 0 })
  expect(invoke).not.toHaveBeenCalled()
  expect(await fill(['prompt.read'])).toEqual({ isFilled: true, text: 'draft', cursor: 5 })
  const painted = { value: { isPainted: true, text: 'draft', cursor: 5 } }
  expect(unpacked('prompt.paint', [{ decorations: [] }], painted)).toEqual({ isPainted: true, text: '', cursor: 0 })
})

test('a question or a setting named like a member of Object.prototype is looked up as data', () => {
  expect(() => unpacked('ui.ask', ['constructor'], { result: { answers: {} } })).toThrow('no answer')
  expect(unpacked('settings.read', [{ key: 'constructor' }], { value: {} })).toBeUndefined()
  expect(unpacked('settings.read', [{ key: 'model' }], { value: { model: 'opus' } })).toBe('opus')
})

test('a write that names a version must be answered with one', () => {
  const outcome = { isSet: false, version: 2 }
  expect(unpacked('store.set', ['k', 1, { ifVersion: 1 }], { value: outcome })).toEqual(outcome)
  expect(() => unpacked('store.set', ['k', 1, { ifVersion: 1 }], { value: undefined })).toThrow('no version')
})

test('a response that a hook made up streams as one chunk, in the form asked for', () => {
  const response = { value: { status: 200, text: 'a' } }
  const { chunksOf } = methodRow('http.stream')
  expect(chunksOf(response, ['url'])).toEqual([{ text: 'a' }])
  expect(chunksOf(response, ['url', undefined, { as: 'bytes' }])).toEqual([{ base64: 'YQ==' }])
  expect(unpacked('http.stream', ['url'], response)).toEqual({ status: 200, text: '' })
})
