import { paint } from '../../dist/paint.js'
import { compare, interleave } from './measure.mjs'

const text = (words, props) => ({ type: 'Text', props, children: [words] })
const button = (n) => ({ type: 'Button', props: { key: `open-${n}`, label: 'Open' } })
const spacer = { type: 'Box', props: { flexGrow: 1 } }
const LONG = 'The tide came in over the flat sand and lifted every boat in the harbour, twice.'

function paneOf(rows, cellsOf) {
  const children = Array.from({ length: rows }, (_, n) => ({ type: 'Box', props: { gap: 1 }, children: cellsOf(n) }))
  return { type: 'Box', props: { flexDirection: 'column' }, children }
}

export async function benchPainting() {
  const panes = {
    'rows that fit': paneOf(40, (n) => [text(`Row ${n}`), text('✔ passed', { color: 'success' }), spacer, button(n)]),
    'every row wraps': paneOf(50, (n) => [text(`Row ${n}`), text(LONG), button(n)]),
  }
  const jobs = Object.entries(panes).map(([name, tree]) => [name, [() => paint(tree, { columns: 80 }), 20]])
  for (const [name, { p50 }] of Object.entries(await interleave(Object.fromEntries(jobs), 10))) {
    compare(`A pane of 200 elements, ${name}`, p50 / 1000, 5, 'ms', 1)
  }
}
