import fc from 'fast-check'
import { parse } from 'jsonc-parser'
import { getStaticTOMLValue, parseTOML } from 'toml-eslint-parser'
import { expect, test } from 'vitest'
import { JsonSettings } from '../../host/adapters/base/json-settings.js'
import { TomlSettings } from '../../host/adapters/codex/toml-settings.js'
import { addHooks, hookPlaces, removeHooks } from '../../host/adapters/hooks/hook-settings.js'

const RUNS = { seed: Number(process.env.FUZZ_SEED ?? 1), numRuns: Number(process.env.FUZZ_RUNS ?? 300) }
const OURS = { type: 'command', command: "exec '/zoë/attached/mod-run-hook' qwen block 50" }

/** Stands in for the drafts of one file. */
function holding(text): any {
  const files = { text, read: () => files.text, write: (_, written) => (files.text = written) }
  return files
}
const commentsOf = (text) => text.match(/note-\d+/g) ?? []
const numbered = (text) => text.split('note').reduce((all, part, index) => `${all}note-${index}${part}`)
const isRefusal = (error) => error.code === 'AGENT_SETTINGS_INVALID'

const gap = fc.constantFrom('', '', '', ' ', '\n', '\n\t', '\n    ', ' // note\n', '/* note, ] */', '\n  // note }\n  ')
const spaced = (value) => fc.tuple(gap, value, gap).map((parts) => parts.join(''))
const list = (item) => fc.tuple(fc.array(spaced(item), { maxLength: 2 }), gap).map(([all, end]) => `[${all}${end}]`)
const object = (members) =>
  fc
    .tuple(fc.shuffledSubarray(Object.keys(members)), fc.record(members), gap, gap)
    .map(([keys, values, lead, end]) => `{${keys.map((key) => `${lead}"${key}":${values[key]}`)}${end}}`)
const own = fc.constantFrom('{"type":"command","command":"own"}', '{ "command": "é \\" //" }')
const groups = spaced(list(object({ matcher: fc.constant('"*"'), hooks: spaced(list(own)) })))
const jsonFile = fc
  .tuple(
    spaced(object({ theme: spaced(fc.constant('1.50')), hooks: object({ Stop: groups, Other: groups }) })),
    fc.boolean(),
  )
  .map(([text, isWindows]) => numbered(isWindows ? text.replaceAll('\n', '\r\n') : text))

/** Removing our hooks also removes the lists that held nothing else. */
function withoutEmpty({ hooks = {}, ...rest }) {
  return { ...rest, hooks: Object.fromEntries(Object.entries<any>(hooks).filter(([, all]) => all.length > 0)) }
}

test("adding and removing hooks keeps a JSON file's values, comments and line ends", () => {
  fc.assert(
    fc.property(jsonFile, (text) => {
      const file = new JsonSettings(holding(text), 'settings.json')
      const files: any = file.files
      addHooks(file, { Stop: OURS, Start: OURS })
      const once = files.text
      expect(hookPlaces(file).filter(({ isOurs }) => isOurs)).toHaveLength(2)
      expect(commentsOf(once)).toEqual(commentsOf(text))
      if (text.includes('\r\n')) expect(once).not.toMatch(/(?<!\r)\n/)
      addHooks(file, { Stop: OURS, Start: OURS })
      expect(files.text).toBe(once)
      removeHooks(file)
      expect(withoutEmpty(file.get() as any)).toEqual(withoutEmpty(parse(text)))
      expect(commentsOf(files.text)).toEqual(commentsOf(text))
    }),
    RUNS,
  )
})

test('a hook of ours is removed from any place of a list, however the file was formatted since', () => {
  const ours = fc.constant(JSON.stringify({ hooks: [OURS] }))
  const theirs = object({ hooks: list(own) })
  fc.assert(
    fc.property(list(fc.oneof(ours, theirs)), (stop) => {
      const text = numbered(`{"hooks":{"Stop":${stop}},"last":1}`)
      const file = new JsonSettings(holding(text), 'settings.json')
      removeHooks(file)
      const kept = parse(stop).filter((group) => !JSON.stringify(group).includes('mod-run'))
      expect(file.get('hooks', 'Stop') ?? []).toEqual(kept)
      expect(commentsOf((file.files as any).text)).toEqual(commentsOf(text))
    }),
    RUNS,
  )
})

test.each([
  ['{ "hooks": {},\n "hooks": {} }', /:2.*"hooks" twice/],
  ['{ "a": [1,\n] }', /:2.*comma/],
  ['{ "a": 1, // Last.\n}', /:2.*comma/],
])('%j is refused with its cause', (text, message) => {
  expect(() => addHooks(new JsonSettings(holding(text), 'settings.json'), { Stop: OURS })).toThrow(message)
})

test.each(['[1, "ours",]', '["ours", 1,]', '["ours",]'])(
  'where trailing commas are allowed, %s loses its entry',
  (list) => {
    const file = new JsonSettings(holding(`{ "list": ${list}, }`), 'settings.json', true, true)
    file.set(['list', parse(list).indexOf('ours')], undefined)
    expect(file.get('list')).toEqual(list.includes('1') ? [1] : [])
  },
)

const tomlLine = fc.constantFrom(
  '',
  '  ',
  '# note',
  'model = "m" # note',
  'when = 2026-01-02',
  'big = 9223372036854775807',
  'list = [\n1, # note\n]',
  'text = """\n[mcp_servers.modrun]\n"""',
  'mcp_servers.other.command = "x"',
  'hooks = { state = {} }',
  'command = "own" # note',
  '[mcp_servers]',
  '[mcp_servers.other] # note',
  '  [ hooks . state ]',
  "[hooks.state.'/a b:stop:0:0']",
  '[[hooks.Stop]]',
  '[[hooks.state]]',
  '[features]',
  'modrun2 = { command = "x" }',
)
const tomlFile = fc
  .tuple(fc.array(tomlLine, { maxLength: 7 }), fc.constantFrom('\n', '\r\n'), fc.boolean())
  .map(([lines, end, hasLast]) => numbered(`${lines.join('\n')}${hasLast ? '\n' : ''}`).replaceAll('\n', end))
const tomlOf = (text) => getStaticTOMLValue(parseTOML(text, { tomlVersion: '1.0' }))

test('a TOML table is set and removed with nothing else changed, or the file is refused', () => {
  let edited = 0
  fc.assert(
    fc.property(tomlFile, fc.string({ unit: fc.constantFrom(...'a é"\'\\.#]\t\x7f$😀') }), (text, path) => {
      const file = new TomlSettings(holding(text), 'config.toml')
      const files: any = file.files
      const keys = [
        ['mcp_servers', 'modrun'],
        ['hooks', 'state', `/${path}:stop:1:0`],
      ]
      try {
        for (const key of keys) file.set(key, { command: path, args: ['a', path] })
      } catch (error: any) {
        expect(isRefusal(error)).toBe(true)
        return void expect(error.message.includes('not valid TOML') || /hooks = \{|\[\[hooks.state/.test(text)).toBe(
          true,
        )
      }
      edited++
      for (const key of keys)
        expect(key.reduce((value, part) => value[part], tomlOf(files.text) as any)).toEqual({
          command: path,
          args: ['a', path],
        })
      for (const key of keys) file.remove(key)
      expect(files.text.trimEnd()).toBe(text.trimEnd())
    }),
    RUNS,
  )
  expect(edited).toBeGreaterThan(50)
})

test("removing a TOML table keeps the person's comments in it", () => {
  const file = new TomlSettings(holding('[a]\n# note-1\nb = 1 # note-2\n# note-3\n[c]\n'), 'config.toml')
  file.remove(['a'])
  expect((file.files as any).text).toBe('# note-1\n# note-2\n# note-3\n[c]\n')
})
