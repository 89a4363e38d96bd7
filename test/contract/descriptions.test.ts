import { expect, test } from 'vitest'
import * as z from 'zod'
import { protocolSchema } from '../../host/service/schema.js'
import { EVENT_NAMES, eventRow, METHOD_NAMES, methodRow } from '../../runtime/contract/table.js'
import { ELEMENTS } from '../../runtime/contract/ui/elements.js'
import { SITE_PROPS } from '../../runtime/contract/ui/site-props.js'
import { SITES } from '../../runtime/contract/ui/sites.js'
import { answered, raised } from './support.js'

const schema = protocolSchema()
const types = Object.fromEntries(Object.entries(schema.$defs).filter(([name]) => name.startsWith('type:')))
const fits = (name, value) => z.fromJSONSchema({ ...schema.$defs[name], $defs: types }).safeParse(value).success
const isOneLine = (text) => /^[^\n]{10,130}\.$/.test(text)

test('every event, method, element and site has a description of one line', () => {
  const ofMethod = (name) => methodRow(name).about ?? (eventRow(name).isOp && eventRow(name).about)
  const abouts = [
    ...EVENT_NAMES.map((name) => [name, eventRow(name).about]),
    ...METHOD_NAMES.map((name) => [`$.${name}`, ofMethod(name) || (name.startsWith('vcs.') && eventRow(name).about)]),
    ...Object.entries({ ...ELEMENTS, ...SITE_PROPS }).map(([name, { about }]) => [name, about]),
  ]
  expect(abouts.filter(([, about]) => !isOneLine(about))).toEqual([])
})

test("no result is left open in the schema, and a call's value only where it is the mod's own data", () => {
  const results = Object.entries(schema.$defs).filter(([name]) => name.endsWith(':result'))
  expect(results.filter(([, { type, anyOf, oneOf, $ref }]) => !(type ?? anyOf ?? oneOf ?? $ref))).toEqual([])
  const anyValue = EVENT_NAMES.filter(
    (name) => eventRow(name).isOp && eventRow(name).value.def.description === undefined,
  )
  expect(anyValue).toEqual(['store.get', 'wasm.compile', 'theme.set', 'theme.clear'])
})

test('the schema tells a right result from a wrong one', () => {
  const tree = (props) => ({ type: 'Box', children: [{ type: 'Text', props, children: ['a'] }] })
  for (const [event, right, wrong] of [
    ['tool.call', { result: 1 }, { deny: true }],
    ['fs.read', { value: 'text' }, { value: 3 }],
    ['fs.list', { deny: 'no' }, { value: [{ name: 'a' }] }],
    ['session.usage', { value: { startedAt: 1, context: { window: 1 }, rateLimits: [] } }, { value: { context: {} } }],
    ['ui.render', tree({ bold: true }), tree({ bold: 'yes' })],
  ]) {
    expect([event, ...[right, wrong].map((result) => fits(`event:${event}:result`, result))]).toEqual([
      event,
      true,
      false,
    ])
  }
})

test("the core's own answer to each event fits its schema", () => {
  const events = EVENT_NAMES.filter((name) => eventRow(name).neutral)
  const asJson = (name) => JSON.parse(JSON.stringify(eventRow(name).neutral(raised(name))))
  expect(events.filter((name) => !fits(`event:${name}:result`, asJson(name)))).toEqual([])
})

test('a description refuses nothing', () => {
  expect(answered('fs.list', { value: 'not a list' })).toEqual({ value: 'not a list' })
})

test("the props that a site's rules name are among those that it describes", () => {
  const unknown = Object.entries(SITES).flatMap(([name, { pinned = [], typed = {} }]) =>
    [...(pinned === 'all' ? [] : pinned), ...Object.keys(typed)].filter((prop) => !(prop in SITE_PROPS[name].props())),
  )
  expect(unknown).toEqual([])
})

test("an event takes a surface of the host's own", () => {
  expect(eventRow('session.start').input.safeParse(raised('session.start', { surface: 'my-own' })).success).toBe(true)
})
