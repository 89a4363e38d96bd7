import { type Config, Edge, loadYoga, MeasureMode, type Node, type Yoga } from 'yoga-layout/load'
import type { Block } from './block.js'
import { borderOf } from './borders.js'
import { applyProps } from './flexbox.js'
import { type Line, widest } from './text.js'

export interface Area {
  x: number
  y: number
  width: number
  height: number
}

/** A block at its place, in cells from the top left of the unscrolled drawing. */
export interface Placed extends Area {
  block: Block
  children: Placed[]
  lines: Line[]
  /** The row below the lowest that it or a descendant fills. */
  bottom: number
}

interface Item {
  block: Block
  node: Node
  children: Item[]
  linesAt(width: number): Line[]
  /** As Yoga last computed it: within the parent, and in fractions of cells. */
  box: { left: number; top: number; width: number; height: number }
}

export interface LayoutEngine {
  yoga: Yoga
  config: Config
}

const WIDTH = {
  size: 'width',
  least: 'minWidth',
  set: 'setWidth',
  setLeast: 'setMinWidth',
  edges: [Edge.Left, Edge.Right],
} as const
const HEIGHT = {
  size: 'height',
  least: 'minHeight',
  set: 'setHeight',
  setLeast: 'setMinHeight',
  edges: [Edge.Top, Edge.Bottom],
} as const
type Axis = typeof WIDTH | typeof HEIGHT

/** Yoga computes in 32-bit floats. */
const EPSILON = 0.002
/** Each pass makes widths whole at one more level of nesting. What is still a fraction then is rounded in place. */
const MAX_PASSES = 8
/** Yoga asks for the same few widths of a text again and again. */
const REMEMBERED_WIDTHS = 8
/** So much more than its siblings that it alone gives way. */
const SCROLLER_SHRINK = 1e6

const round = (cells: number) => Math.round(cells + EPSILON)
const floor = (cells: number) => Math.floor(cells + EPSILON)
const isWhole = (cells: number) => !(Math.abs(cells - Math.round(cells)) > EPSILON)
const spanOf = (at: number, size: number) => (isWhole(size) ? round(size) : round(at + size) - round(at))
const isRow = ({ props }: Block) => !String(props.flexDirection).startsWith('column')

export async function loadLayoutEngine(): Promise<LayoutEngine> {
  const yoga = await loadYoga()
  const config = yoga.Config.create()
  // Rows, and children that shrink.
  config.setUseWebDefaults(true)
  config.setPointScaleFactor(0)
  return { yoga, config }
}

/** Lays the blocks out in a column. With `rows`, a Box that scrolls gives up what does not fit into them. */
export function layOut(engine: LayoutEngine, blocks: Block[], columns: number, rows: number): Placed {
  let scroller: Item | undefined

  function itemOf(block: Block, parent?: Block): Item {
    const node = engine.yoga.Node.create(engine.config)
    applyProps(node, block.props)
    const children = (block.children ?? []).map((child) => itemOf(child, block))
    for (const [index, child] of children.entries()) node.insertChild(child.node, index)
    const item = { block, node, children, linesAt: remembered(block), box: { left: 0, top: 0, width: 0, height: 0 } }
    if (block.flow) {
      node.setMeasureFunc((width, mode) => {
        const lines = item.linesAt(mode === MeasureMode.Undefined ? columns : round(width))
        return { width: widest(lines), height: lines.length }
      })
    }
    if (block.props.overflowY === 'scroll') {
      scroller ??= item
      if (parent && !isRow(parent)) node.setFlexShrink(SCROLLER_SHRINK)
      if (!isRow(block)) for (const child of children) child.node.setFlexShrink(0)
    }
    return item
  }

  const root = itemOf({ props: { flexDirection: 'column', width: columns }, children: blocks })
  calculate(root)
  for (let pass = 1; pass < MAX_PASSES && pinFractions(root); pass++) calculate(root)
  const excess = root.box.height - rows
  if (scroller && excess > 0 && scroller.box.height - excess >= 1) {
    scroller.node.setMaxHeight(scroller.box.height - excess)
    calculate(root)
  }
  const placed = place(root, { x: 0, y: 0, top: 0, hasShares: false })
  free(root)
  return placed
}

function remembered({ flow }: Block): Item['linesAt'] {
  const byWidth = new Map<number, Line[]>()
  return (width) => {
    const lines = byWidth.get(width) ?? flow?.(Math.max(width, 1)) ?? []
    if (byWidth.size > REMEMBERED_WIDTHS) byWidth.clear()
    byWidth.set(width, lines)
    return lines
  }
}

/** Parents first: a child that is freed before its parent is searched for among its siblings. */
function free({ node, children }: Item): void {
  node.free()
  children.forEach(free)
}

function calculate(root: Item): void {
  root.node.calculateLayout(undefined, undefined)
  const read = (item: Item) => {
    item.box = item.node.getComputedLayout()
    item.children.forEach(read)
  }
  read(root)
}

/**
 * Fixes each outermost size that is a fraction to whole cells, so that text wraps at the width that it is painted in.
 * A percentage rounds down. A share of grown or shrunk room rounds at its edges, so that the shares add up.
 */
function pinFractions(parent: Item): boolean {
  // What the percentages leave over changes the shares, so those wait for the next pass.
  if (parent.children.filter((item) => pinPercentages(item, parent)).length > 0) return true
  const shares = parent.children.filter(({ box }) => !isWhole(box.width))
  const pinned = isRow(parent.block) && shares.every(keepsItsRows) ? [] : shares
  for (const item of pinned) pin(item, parent, WIDTH, spanOf(item.box.left, item.box.width))
  const inner = parent.children.filter((item) => isWhole(item.box.width) && pinFractions(item))
  return pinned.length + inner.length > 0
}

/** Whether this is a text that can be rounded in place, which spares a pass. */
function keepsItsRows({ block, box, linesAt }: Item): boolean {
  return block.flow !== undefined && linesAt(spanOf(box.left, box.width)).length === linesAt(round(box.width)).length
}

function pinPercentages(item: Item, parent: Item): boolean {
  const { box, block } = item
  const asked = [WIDTH, HEIGHT].filter(
    (axis) =>
      !isWhole(box[axis.size]) &&
      [block.props[axis.size], block.props[axis.least]].some(
        (size) =>
          typeof size === 'string' &&
          Math.abs((parseFloat(size) / 100) * roomFor(item, parent, axis) - box[axis.size]) < EPSILON,
      ),
  )
  for (const axis of asked) pin(item, parent, axis, floor(box[axis.size]))
  return asked.length > 0
}

function pin({ node, block }: Item, parent: Item, axis: Axis, cells: number): void {
  node[axis.set](cells)
  if (block.props[axis.least] !== undefined) node[axis.setLeast](0)
  if (isRow(parent.block) !== (axis === WIDTH)) return
  node.setFlexGrow(0)
  node.setFlexShrink(0)
}

/** What a child's percentage is of. For an absolute child, Yoga counts the padding in. */
function roomFor(child: Item, { node, box, block }: Item, { size, edges }: Axis): number {
  const room = box[size] - (borderOf(block.props.borderStyle) ? 2 : 0)
  if (child.block.props.position === 'absolute') return room
  return edges.reduce((left, edge) => left - node.getComputedPadding(edge), room)
}

/** The cell at which a parent starts, and how far down it is before rounding. */
interface Origin {
  x: number
  y: number
  top: number
  /** Whether its children's widths round at their edges, so that each must start where another ends. */
  hasShares: boolean
}

function place({ block, box, children, linesAt }: Item, origin: Origin): Placed {
  // Where centring leaves half a cell, text moves back and a box moves on.
  const start = (at: number, isCentred: boolean) => (block.flow && isCentred ? floor(at) : round(at))
  const x = origin.x + start(box.left, !origin.hasShares)
  const y = origin.y + start(box.top, isWhole(box.height))
  // A text in a squeezed Box has a row if the Box has one.
  const top = origin.top + box.top
  const [width, height] = [spanOf(box.left, box.width), spanOf(top, box.height)]
  const lines = block.flow && height > 0 ? linesAt(width) : []
  const hasShares = children.some((child) => !isWhole(child.box.width))
  const inner = { x, y, top: isWhole(box.height) ? 0 : top, hasShares }
  const placed = children.map((child) => place(child, inner))
  const below = block.props.overflow === 'hidden' ? [] : placed
  const bottom = below.reduce((most, child) => Math.max(most, child.bottom), y + Math.max(height, lines.length))
  return { block, x, y, width, height, lines, children: placed, bottom }
}
