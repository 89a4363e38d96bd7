import { define } from './define.js'

type Compare = (a: unknown, b: unknown) => unknown
type Sort = (this: unknown[], compare?: unknown) => unknown[]

/** As in Claude Code, a list of at most this length is sorted by binary insertion. */
const SHORT_LIST = 64
/** From this length on, the items that are in order already are found first. */
const SHORTEST_SEARCHED = 8

/*
 * The language leaves the order open when a comparator is inconsistent, as `a > b ? 1 : -1` is for ties, and mods rely
 * on the order that they saw. Claude Code's engine always asks `compare(later, earlier)`, and moves the later item
 * ahead if the answer is negative or `false`. QuickJS asks in either order, so its sort serves only with no comparator.
 * The test of the answer is written out each time, since a call would double the cost.
 */

function insertionSort(items: unknown[], compare: Compare): unknown[] {
  for (let next = items.length < SHORTEST_SEARCHED ? 1 : leadingRun(items, compare); next < items.length; next++) {
    const item = items[next]
    let low = 0
    for (let high = next; low < high;) {
      const middle = (low + high) >> 1
      const order = compare(item, items[middle])
      if (order === false || (order as number) < 0) high = middle
      else low = middle + 1
    }
    items.copyWithin(low + 1, low, next)[low] = item
  }
  return items
}

/** The number of items at the start that are in order. If they descend, they are reversed. */
function leadingRun(items: unknown[], compare: Compare): number {
  const descendsAt = (index: number): boolean => {
    const order = compare(items[index], items[index - 1])
    return order === false || (order as number) < 0
  }
  const descends = descendsAt(1)
  let length = 2
  while (length < items.length && descendsAt(length) === descends) length++
  if (descends) items.splice(0, length, ...items.slice(0, length).reverse())
  return length
}

function mergeSort(items: unknown[], compare: Compare): unknown[] {
  const { length } = items
  let [from, to] = [items, items.slice()]
  for (let width = 1; width < length; width *= 2, [from, to] = [to, from]) {
    for (let at = 0; at < length;) {
      const middle = at + width < length ? at + width : length
      const end = middle + width < length ? middle + width : length
      let left = at
      let right = middle
      while (left < middle && right < end) {
        const order = compare(from[right], from[left])
        to[at++] = order === false || (order as number) < 0 ? from[right++] : from[left++]
      }
      while (left < middle) to[at++] = from[left++]
      while (right < end) to[at++] = from[right++]
    }
  }
  return from
}

/** `undefined` goes last without being compared, and holes after it. */
function sortInPlace(list: unknown[], compare: Compare): unknown[] {
  const { length } = list
  const items: unknown[] = []
  let present = 0
  for (let index = 0; index < length; index++) {
    const item = list[index]
    if (item !== undefined) items.push(item)
    if (item !== undefined || index in list) present++
  }
  const sorted = items.length > SHORT_LIST ? mergeSort(items, compare) : insertionSort(items, compare)
  for (let index = 0; index < present; index++) list[index] = sorted[index]
  for (let index = present; index < length; index++) delete list[index]
  return list
}

function replaceSort(prototype: { sort: Sort; toSorted: Sort }, copy: (list: unknown[]) => unknown[]): void {
  const { sort, toSorted } = prototype
  define(prototype, {
    sort(this: unknown[], compare: Compare | undefined): unknown[] {
      return typeof compare === 'function' ? sortInPlace(this, compare) : sort.call(this, compare)
    },
    toSorted(this: unknown[], compare: Compare | undefined): unknown[] {
      return typeof compare === 'function' ? sortInPlace(copy(this), compare) : toSorted.call(this, compare)
    },
  })
}

export function installSort(): void {
  replaceSort(Object.getPrototypeOf([]), (list) => Array.from(list))
  replaceSort(Object.getPrototypeOf(Uint8Array.prototype), (list) => list.slice())
}
