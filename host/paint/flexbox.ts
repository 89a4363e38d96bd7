import { Align, Edge, FlexDirection, Gutter, Justify, type Node, PositionType, Wrap } from 'yoga-layout/load'
import type { UiProps } from '../../runtime/contract/ui/tree.js'
import { borderOf } from './borders.js'

type Setter = (node: Node, value: unknown) => void

/** The cells of each named step, across and down. */
const STEPS = new Map<unknown, [number, number]>([
  ['xs', [1, 0]],
  ['sm', [1, 0]],
  ['md', [2, 1]],
  ['lg', [3, 1]],
  ['xl', [4, 2]],
])
const across = (space: unknown) => STEPS.get(space)?.[0] ?? Math.round(Number(space))
const down = (space: unknown) => STEPS.get(space)?.[1] ?? Math.round(Number(space))
const size = (value: unknown) =>
  typeof value === 'string' ? (`${parseFloat(value)}%` as const) : Math.round(Number(value))

const ALIGNS = {
  'flex-start': Align.FlexStart,
  center: Align.Center,
  'flex-end': Align.FlexEnd,
  stretch: Align.Stretch,
}

function choice<Choice>(choices: Record<string, Choice>, set: (node: Node, choice: Choice) => void): Setter {
  return (node, name) => {
    const chosen = Object.hasOwn(choices, String(name)) ? choices[String(name)] : undefined
    if (chosen !== undefined) set(node, chosen)
  }
}

/** Yoga prefers a side to an axis, and an axis to all, in whichever order they are set. */
function sides(prop: string, set: (node: Node, edge: Edge, cells: number) => void): Record<string, Setter> {
  const side =
    (edge: Edge, cells: typeof across): Setter =>
    (node, value) =>
      set(node, edge, cells(value))
  return {
    [prop]: (node, value) => {
      set(node, Edge.All, down(value))
      set(node, Edge.Horizontal, across(value))
    },
    [`${prop}X`]: side(Edge.Horizontal, across),
    [`${prop}Y`]: side(Edge.Vertical, down),
    [`${prop}Top`]: side(Edge.Top, down),
    [`${prop}Bottom`]: side(Edge.Bottom, down),
    [`${prop}Left`]: side(Edge.Left, across),
    [`${prop}Right`]: side(Edge.Right, across),
  }
}

const SETTERS = new Map(
  Object.entries<Setter>({
    flexDirection: choice(
      {
        column: FlexDirection.Column,
        'row-reverse': FlexDirection.RowReverse,
        'column-reverse': FlexDirection.ColumnReverse,
      },
      (node, direction) => node.setFlexDirection(direction),
    ),
    flexWrap: choice({ wrap: Wrap.Wrap, 'wrap-reverse': Wrap.WrapReverse }, (node, wrap) => node.setFlexWrap(wrap)),
    alignItems: choice(ALIGNS, (node, align) => node.setAlignItems(align)),
    alignSelf: choice(ALIGNS, (node, align) => node.setAlignSelf(align)),
    justifyContent: choice(
      {
        center: Justify.Center,
        'flex-end': Justify.FlexEnd,
        'space-between': Justify.SpaceBetween,
        'space-around': Justify.SpaceAround,
        'space-evenly': Justify.SpaceEvenly,
      },
      (node, justify) => node.setJustifyContent(justify),
    ),
    position: choice({ absolute: PositionType.Absolute }, (node, type) => node.setPositionType(type)),
    flexGrow: (node, value) => node.setFlexGrow(Math.max(Number(value), 0)),
    flexShrink: (node, value) => node.setFlexShrink(Math.max(Number(value), 0)),
    gap: (node, value) => {
      node.setGap(Gutter.Column, across(value))
      node.setGap(Gutter.Row, down(value))
    },
    columnGap: (node, value) => node.setGap(Gutter.Column, across(value)),
    rowGap: (node, value) => node.setGap(Gutter.Row, down(value)),
    ...sides('margin', (node, edge, cells) => node.setMargin(edge, cells)),
    ...sides('padding', (node, edge, cells) => node.setPadding(edge, cells)),
    width: (node, value) => node.setWidth(size(value)),
    height: (node, value) => node.setHeight(size(value)),
    minWidth: (node, value) => node.setMinWidth(size(value)),
    minHeight: (node, value) => node.setMinHeight(size(value)),
    top: (node, value) => node.setPosition(Edge.Top, Number(value)),
    bottom: (node, value) => node.setPosition(Edge.Bottom, Number(value)),
    left: (node, value) => node.setPosition(Edge.Left, Number(value)),
    right: (node, value) => node.setPosition(Edge.Right, Number(value)),
    borderStyle: (node, value) => node.setBorder(Edge.All, borderOf(value) ? 1 : 0),
  }),
)

/** Gives a Yoga node, made with the web's defaults, the props of a Box. */
export function applyProps(node: Node, props: UiProps): void {
  // Sorted, `padding` comes before `paddingX`, which overrides it. `gap` has to be put first.
  for (const prop of [
    'gap',
    ...Object.keys(props)
      .filter((name) => name !== 'gap')
      .sort(),
  ]) {
    if (props[prop] !== undefined) SETTERS.get(prop)?.(node, props[prop])
  }
  // The web spreads wrapped lines over the free room. A terminal packs them.
  if (props.flexWrap) node.setAlignContent(Align.FlexStart)
}
