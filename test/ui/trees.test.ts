import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { ENGINE_ORIGIN, Refusal } from '../../runtime/contract/rows/row.js'
import { findAll } from '../../runtime/contract/ui/find.js'
import { presentTree } from '../../runtime/contract/ui/present.js'
import { renderRow } from '../../runtime/contract/ui/render-row.js'
import { ELEMENT_NAMES } from '../../runtime/contract/ui/surfaces.js'
import { validateTree } from '../../runtime/contract/ui/validate.js'
import { createElements, Fragment, h } from '../../runtime/guest/ui/elements.js'

const { Box, Text, Button, Input, Select, Link, Markdown, Client, Raster, Image, Svg, Shader, Progress } =
  createElements(undefined)
const noop = () => {}
const engine = { type: 'engine', ref: 1 }
const check =
  (tree, component = 'Pane', surface = 'terminal') =>
  () =>
    validateTree(tree, { surface, component })
const nested = (depth) => (depth ? h(Box, null, nested(depth - 1)) : 'x')
const cells = (...numbers) => Buffer.from(new Uint32Array(numbers).buffer).toString('base64')
const raster = (...cell) => Raster({ key: 'r', columns: 1, rows: 1, cells: cells(...cell) })
const image = (source) => Image({ source, columns: 1, rows: 1, alt: 'a' })
const input = () => Input({ key: 'i', onSubmit: noop })

function answer(plugin, tree, below = [], component = 'Pane', props = {}) {
  const event = { surface: 'terminal', component, requestId: 'r', props }
  return renderRow().settle(tree, { input: event, below, plugin, tier: 'user', origin: ENGINE_ORIGIN })
}

describe('validation', () => {
  test.each([
    ['Text prop "blink" is not allowed', Text({ blink: true })],
    ['Box prop "constructor" is not allowed', Box({ constructor: 1 })],
    ['Box prop "flexDirection" must be one of', Box({ flexDirection: 'up' })],
    ['unknown element type "toString"', { type: 'toString' }],
    ['Box inside an inline element', h(Text, null, Box())],
    ['Input inside a Button', h(Button, { key: 'k', onPress: noop }, h(Box, null, input()))],
    ['holds a control character', h(Text, null, '\u001b[2J')],
    ['holds a control character', Markdown({ text: '\u009b2J' })],
    ['engine node under a Box with prop "width"', h(Box, { width: 3 }, h(Box, null, engine))],
    ['Input "i" is drawn twice', h(Box, null, input(), input())],
    ['has no onPress function', Button({ label: 'a' })],
    ['lists the value "a" twice', Select({ key: 's', options: [{ value: 'a' }, { value: 'a' }], onSelect: noop })],
    ['hover has no Box with a key around it', Text({ hover: { bold: true } })],
    ['Svg is not an element of the terminal surface', Svg({ source: '<svg/>', alt: '' })],
    ['Shader is not supported', Shader({ module: 'a.ts' })],
    ['U+4E2D', raster(0x4e2d, 0, 0)],
    ['U+1B', raster(0x1b, 0, 0)],
    ['neither 0xRRGGBB', raster(65, 0x1000001, 0)],
    ['does not start as a PNG', image({ png: 'AAAA' })],
    ['must be an absolute path', image({ file: 'a.png', format: 'png' })],
    ['holds the key "__proto__"', Client({ key: 'c', module: 'c.ts', props: JSON.parse('{"__proto__":1}') })],
  ])('a tree is refused with: %s', (reason, tree) => {
    expect(check(tree)).toThrow(reason)
  })

  test('each limit admits its last value and refuses the next', () => {
    const pixels = (height) => image({ rgba: Buffer.alloc(1024 * height * 4).toString('base64'), width: 1024, height })
    expect(check(nested(32))).not.toThrow()
    expect(check(nested(33))).toThrow('deeper than 32')
    expect(check(h(Box, null, Array(19_999).fill('a')))).not.toThrow()
    expect(check(h(Box, null, Array(20_000).fill('a')))).toThrow('more than 20000 nodes')
    expect(check(h(Box, null, pixels(256), pixels(256)))).not.toThrow()
    expect(check(h(Box, null, pixels(256), pixels(257)))).toThrow('2097152 bytes')
  })

  test('a tree that holds itself, or doubles at each level, is refused', () => {
    const loop = { type: 'Box', children: [] }
    loop.children.push(loop)
    let doubling = Text()
    for (let level = 0; level < 30; level++) doubling = h(Box, null, doubling, doubling)
    expect(check(loop)).toThrow('deeper than 32')
    expect(check(doubling)).toThrow('more than 20000 nodes')
  })

  test('a dialog is drawn once, last, and under a few rows', () => {
    const above = (rows) => h(Fragment, null, Array(rows).fill(h(Text, null, 'a')), engine)
    expect(check(above(12), 'AskUserQuestion')).not.toThrow()
    expect(check(above(13), 'AskUserQuestion')).toThrow('more than 12 rows')
    expect(check(above(13), 'AskUserQuestion', 'desktop')).not.toThrow()
    expect(check(Text(), 'Ask')).toThrow('0 engine nodes')
    expect(check(h(Box, null, engine, 'a'), 'Ask')).toThrow('below the dialog')
    expect(check(h(Box, null, input(), engine), 'Ask')).toThrow('draws only')
  })

  test('whatever a hook returns is either drawn or refused, and a refusal holds no control character', () => {
    const prop = fc.constantFrom('key', 'label', 'source', 'options', 'text', 'href', 'scope', 'borderStyle', '\u001b')
    const scalar = fc.anything({ maxDepth: 0 })
    const props = fc.oneof(fc.dictionary(prop, fc.anything({ maxDepth: 1 }), { maxKeys: 2 }), scalar)
    const { node } = fc.letrec((tie) => ({
      node: fc.record(
        {
          type: fc.constantFrom(...ELEMENT_NAMES, 'Box', 'Box', 'Text', 'engine', '\u001b'),
          props,
          hover: props,
          press: props,
          part: props,
          children: fc.array(fc.oneof({ maxDepth: 2 }, scalar, tie('node')), { maxLength: 2 }),
        },
        { requiredKeys: ['type'] },
      ),
    }))
    const isDrawnOrRefused = (tree) => {
      try {
        return findAll(presentTree(answer('mod', tree), 'terminal'), {}).length > 0
      } catch (error) {
        return error instanceof Refusal && !/\p{Cc}/u.test(error.message)
      }
    }
    fc.assert(fc.property(node, isDrawnOrRefused), { seed: 1, numRuns: 500 })
  })
})

describe('stamps', () => {
  const drawn = h(Box, null, Button({ label: 'Go', onPress: noop }), Client({ key: 'c', module: 'c.ts' }))
  const theirs = answer('inner', drawn)
  const [button, client] = theirs.children

  test('an element keeps the name of the plugin that drew it as outer hooks wrap it', () => {
    expect(answer('outer', h(Box, null, theirs, input()), [theirs])).toMatchObject({
      part: { plugin: 'outer' },
      children: [
        { part: { plugin: 'inner' }, children: [{ press: { plugin: 'inner' } }, { client: { plugin: 'inner' } }] },
        { press: { plugin: 'outer', handle: expect.any(Number) } },
      ],
    })
  })

  test('a stamp that next did not give cannot name another plugin', () => {
    const otherHandle = { ...button, press: { plugin: 'inner', handle: 8 } }
    const otherModule = { ...client, props: { key: 'c', module: 'd.ts' } }
    expect(() => answer('outer', button)).toThrow('a Button it did not draw')
    expect(() => answer('outer', otherHandle, [theirs])).toThrow('a Button it did not draw')
    expect(() => answer('outer', otherModule, [theirs])).toThrow('a Client it did not draw')
    expect(answer('outer', { type: 'Text', part: { plugin: 'inner' }, press: button.press })).toEqual({
      type: 'Text',
      part: { plugin: 'outer' },
    })
  })

  test('a hook on the list of the band may lay out the rows that it was shown', () => {
    const props = { rows: [{ plugin: 'inner', tree: theirs }] }
    expect(answer('outer', h(Box, null, theirs), [], 'AbovePromptList', props).children).toEqual([theirs])
  })
})

test('a rewrite keeps the read-only props and the types of the others, and only narrows a list', () => {
  const rewrite = (component, before, after) => () =>
    renderRow().rewrite({ component, props: after }, { component, props: before })
  expect(rewrite('CodeBlock', { source: 'a', isClosed: true }, { source: 'b', isClosed: true })).not.toThrow()
  expect(rewrite('CodeBlock', { isClosed: true }, {})).toThrow('props.isClosed')
  expect(rewrite('CodeBlock', { source: 'a' }, { source: 1 })).toThrow('props.source')
  expect(rewrite('UnderlayList', { plugins: ['a', 'b', 'c'] }, { plugins: ['c', 'a'] })).not.toThrow()
  expect(rewrite('UnderlayList', { plugins: ['a', 'b'] }, { plugins: ['a', 'a'] })).toThrow('drop or reorder')
})

test('a surface gets the first 100,000 characters of a tree', () => {
  const tree = h(Box, null, 'a'.repeat(99_999), Markdown({ text: 'bc' }), 'd')
  const [, markdown, last] = presentTree(tree, 'terminal').children
  expect([markdown.props.text, last]).toEqual(['b\n… 1 more characters, not drawn', ''])
})

test('a query reads labels and percentages as text, and a global pattern matches every element afresh', () => {
  const tree = h(Box, null, Link({ href: 'a.test' }), Progress({ label: 'a', value: 1, max: 4 }))
  expect(findAll(tree, { text: /a/g }).map((found) => found.text)).toEqual(['a.testa 25%', 'a.test', 'a 25%'])
})
