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

/** Yoga computes in 32-bit floats. */
const EPSILON = 0.002
/** Each pass makes widths whole at one more level of nesting. What is still a fraction then is rounded in place. */
const MAX_PASSES = 4
/** Yoga asks for the same few widths of a text again and again. */
const REMEMBERED_WIDTHS = 8
/** So much more than its siblings that it alone gives way. */
const SCROLLER_SHRINK = 1e6

const round = (cells: number) => Math.round(cells + EPSILON)
const floor = (cells: number) => Math.floor(cells + EPSILON)
const isWhole = (cells: number) => !(Math.abs(cells - Math.round(cells)) > EPSILON)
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
  const placed = place(root, 0, 0)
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
 * Fixes each outermost width that is a fraction to whole cells, so that text wraps at the width that it is painted in.
 * A percentage rounds down. A share of grown or shrunk room rounds at its edges, so that the shares add up.
 */
function pinFractions(parent: Item): boolean {
  let hasPinned = false
  for (const item of parent.children) {
    const { node, box, block } = item
    if (isWhole(box.width)) {
      hasPinned = pinFractions(item) || hasPinned
      continue
    }
    const share = typeof block.props.width === 'string' ? parseFloat(block.props.width) / 100 : NaN
    const isAsAsked = Math.abs(share * innerWidth(parent) - box.width) < EPSILON
    node.setWidth(isAsAsked ? floor(box.width) : round(box.left + box.width) - round(box.left))
    node.setMinWidth(0)
    if (isRow(parent.block)) {
      node.setFlexGrow(0)
      node.setFlexShrink(0)
    }
    hasPinned = true
  }
  return hasPinned
}

function innerWidth({ node, box, block }: Item): number {
  const border = borderOf(block.props.borderStyle) ? 2 : 0
  return box.width - border - node.getComputedPadding(Edge.Left) - node.getComputedPadding(Edge.Right)
}

function place({ block, box, children, linesAt }: Item, parentX: number, parentY: number): Placed {
  // Where centring leaves half a cell, text moves back and a box moves on.
  const start = (at: number, size: number) => (block.flow && isWhole(size) ? floor(at) : round(at))
  const extent = (at: number, size: number) => (isWhole(size) ? round(size) : round(at + size) - round(at))
  const [x, y] = [parentX + start(box.left, box.width), parentY + start(box.top, box.height)]
  const [width, height] = [extent(box.left, box.width), extent(box.top, box.height)]
  const lines = block.flow && height > 0 ? linesAt(width) : []
  const placed = children.map((child) => place(child, x, y))
  const below = block.props.overflow === 'hidden' ? [] : placed
  const bottom = below.reduce((most, child) => Math.max(most, child.bottom), y + Math.max(height, lines.length))
  return { block, x, y, width, height, lines, children: placed, bottom }
}
