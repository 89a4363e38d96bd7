import fc from 'fast-check'
import { createTerminalView, paint } from 'mod-run/paint'
import { expect, onTestFinished, test, vi } from 'vitest'

const row = (props, ...children) => ({ type: 'Box', props, children })
const column = (props, ...children) => row({ flexDirection: 'column', ...props }, ...children)
const framed = (props) => row({ borderStyle: 'classic', ...props })
const lines = (tree, columns = 10) => paint(tree, { columns, color: false })

test('a Box that grows takes what a percentage leaves', async () => {
  const [top] = await lines(row({}, framed({ width: '36%' }), framed({ flexGrow: 1 })))
  expect(top).toBe('+-++-----+')
})

test('a percentage is as many cells in a height or a minimum as in a width', async () => {
  expect((await lines(row({}, framed({ minWidth: '36%' }))))[0]).toBe('+-+')
  const tall = await lines(column({ height: 10 }, framed({ height: '36%' }), framed({ height: '36%' }), 'end'))
  expect(tall.indexOf('end')).toBe(6)
})

test('a column that is too low keeps the same rows, whether or not each is in a Box', async () => {
  const words = ['one', 'two', 'three', 'four', 'five']
  const boxed = await lines(column({ height: 2 }, ...words.map((word) => row({}, word))))
  expect(boxed).toEqual(['two', 'four'])
  expect(await lines(column({ height: 2 }, ...words))).toEqual(boxed)
})

test('padding by a fraction hides no text', async () => {
  expect(await lines(row({}, row({ paddingLeft: 1.5 }, 'x'), 'y'))).toEqual(['  xy'])
})

test('texts that shrink in a row lose no letter', async () => {
  const word = fc.integer({ min: 1, max: 9 }).map((length) => 'x'.repeat(length))
  const text = fc.array(word, { minLength: 2, maxLength: 8 }).map((words) => `xxxxxx ${words.join(' ')}`)
  const texts = fc.array(text, { minLength: 2, maxLength: 4 })
  const property = fc.asyncProperty(texts, fc.integer({ min: 30, max: 60 }), fc.nat(1), async (all, columns, gap) => {
    const letters = (parts) => parts.join('').replaceAll(' ', '').length
    expect(letters(await lines(row({ gap }, ...all), columns))).toBe(letters(all))
  })
  await fc.assert(property, { seed: 3, numRuns: 300 })
})

test('a drawing that is slow to paint cannot take the thread by redrawing', async () => {
  const drawing: any = { tree: { type: 'engine', ref: 1 }, clients: [] }
  const onChange = vi.fn()
  const engine = vi.fn((ref) => (vi.advanceTimersByTime(1000), `tree ${ref}`))
  const view = await createTerminalView(drawing, { color: false, engine, onChange })
  vi.useFakeTimers({ toFake: ['performance', 'setTimeout'] })
  onTestFinished(() => void vi.useRealTimers())

  for (const ref of [1, 2, 3]) {
    drawing.tree = { type: 'engine', ref }
    expect(view.lines(10)).toEqual(['tree 1'])
  }
  expect([engine.mock.calls.length, onChange.mock.calls.length]).toEqual([1, 0])
  vi.runAllTimers()
  expect(onChange).toHaveBeenCalledOnce()
  expect(view.lines(10)).toEqual(['tree 3'])
})
