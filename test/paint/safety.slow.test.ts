import { stripVTControlCharacters } from 'node:util'
import fc from 'fast-check'
import { paint } from 'mod-run/paint'
import stringWidth from 'string-width'
import { expect, test } from 'vitest'

const PIECES = ['\x1b[2J', '\x1b[5m', '\x9b', '\x07', '\r', '\n', '\t', ' ', '\u202e', '\u2028', '\ud83d', '\u200d']
  .concat(['\ufe0f', '\u0301', '漢', '🚀', '⚠', '🇩', 'word', '&#27;', '[a](&#x1b;%1B)', '<x:%1B>', '```', '> ', '- '])
  .concat(['\n|a|b|\n|-|-|\n|', '**', '@@ -1 +1 @@\n-', '\n+', 'constructor', 'js'])
const text = fc.array(fc.constantFrom(...PIECES), { maxLength: 12 }).map((pieces) => pieces.join(''))
const cells = fc.integer({ min: -3, max: 30 })
const leaf = (type, props) => fc.record({ type: fc.constant(type), props: fc.record(props) })
const { node } = fc.letrec((tie) => ({
  node: fc.oneof(
    { maxDepth: 3 },
    fc.record({ type: fc.constant('Text'), props: fc.record({ color: text }), children: fc.array(text) }),
    leaf('Markdown', { text }),
    leaf('Code', { source: text, language: text, path: text, format: fc.constantFrom('diff', 'source') }),
    leaf('Link', { href: text, label: text }),
    leaf('Button', { label: text, hotkey: text, plain: fc.boolean() }),
    leaf('Input', { label: text, value: text, placeholder: text }),
    leaf('Select', { label: text, value: fc.constant('a'), options: text.map((label) => [{ value: 'a', label }]) }),
    leaf('Image', { alt: text }),
    leaf('Progress', { label: text, color: text }),
    leaf('Raster', { columns: fc.constant(1), rows: fc.constant(1), cells: fc.constant('GwAAAAAAAAAAAAAA') }),
    {
      weight: 8,
      arbitrary: fc.record({
        type: fc.constant('Box'),
        props: fc.record(
          { marginLeft: cells, width: fc.nat(50), borderStyle: fc.constant('round'), backgroundColor: text },
          { requiredKeys: [] },
        ),
        children: fc.array(tie('node'), { maxLength: 4 }),
      }),
    },
  ),
}))

test('no line is too wide, or holds a control character but in a style of the painter', async () => {
  const property = fc.asyncProperty(node, fc.nat(40), fc.boolean(), async (tree, columns, color) => {
    for (const line of await paint(tree, { columns, color })) {
      // oxlint-disable-next-line no-control-regex
      const shown = color ? line.replace(/\x1b\[0[\d;]*m/g, '') : line
      expect(shown).not.toMatch(/[\p{Cc}\p{Cs}\u2028\u202e]/u)
      expect(stringWidth(shown)).toBeLessThanOrEqual(columns)
    }
  })
  await fc.assert(property, { seed: 12, numRuns: 300 })
})

test('a layout that would take minutes gives a notice, and the next tree is painted', async () => {
  const deep = (depth) => ({
    type: 'Box',
    props: { flexDirection: depth % 2 ? 'row' : 'column', padding: depth % 3 ? 0 : 1, flexGrow: 1 },
    children: ['some words here ok', depth > 1 ? deep(depth - 1) : 'leaf'],
  })
  const tree = { type: 'Box', children: Array.from({ length: 50 }, () => deep(31)) }
  expect(await paint(tree, { columns: 80, color: false })).toEqual(['This drawing takes too long to paint.'])
  expect(await paint({ type: 'Text', children: ['next'] }, { columns: 80 })).toEqual(['next'])
})

test('each theme has its colours, and code is highlighted', async () => {
  const tree = { type: 'Text', props: { color: 'success', bold: true }, children: ['ok'] }
  expect(await paint(tree, { columns: 9 })).toEqual(['\x1b[0;1;38;2;78;186;101mok\x1b[0m'])
  expect(await paint(tree, { columns: 9, theme: 'light' })).toEqual(['\x1b[0;1;38;2;25;122;59mok\x1b[0m'])
  const [line] = await paint({ type: 'Code', props: { source: 'const n = 1', path: 'a.ts' } }, { columns: 20 })
  expect(line).toContain('38;2;102;217;239mconst')
  expect(stripVTControlCharacters(line)).toBe('const n = 1')
})

test('a width that is no number is refused', async () => {
  await expect(paint({ type: 'Text' }, {})).rejects.toMatchObject({ code: 'PAINT_OPTIONS_INVALID' })
})
