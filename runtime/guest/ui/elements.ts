import { ELEMENT_NAMES, isDrawnOn } from '../../contract/ui/surfaces.js'
import type { UiElement, UiNode, UiProps } from '../../contract/ui/tree.js'
import { BUILDERS } from './build.js'

export type Constructor = (props?: UiProps) => UiElement
export type ElementTable = Readonly<Record<string, Constructor>>

const COLUMN = Object.freeze({ flexDirection: 'column' })

let defaultElements: ElementTable = {}

/**
 * Anything that is no node stays in the list, for validation to report. Indexes in place of iterators, here and in
 * `styled`, save about 7% of drawing a table.
 */
function flatten(children: unknown, nodes: UiNode[] = []): UiNode[] {
  if (Array.isArray(children)) for (let i = 0; i < children.length; i++) flatten(children[i], nodes)
  else if (typeof children === 'number') nodes.push(String(children))
  else if (children !== null && children !== undefined && typeof children !== 'boolean') nodes.push(children as UiNode)
  return nodes
}

export function Fragment(props?: UiProps): UiElement {
  return Object.freeze({ type: 'Box', props: COLUMN, children: Object.freeze(flatten(props?.children)) as UiNode[] })
}

/** What JSX compiles to. */
export function h(tag: unknown, props?: UiProps | null, ...children: unknown[]): unknown {
  const build = typeof tag === 'string' && Object.hasOwn(defaultElements, tag) ? defaultElements[tag] : tag
  if (typeof build !== 'function') {
    throw new Error(`JSX element <${String(tag)}> is not an element; take the elements from $.ui.resolve(e)`)
  }
  return build({ ...props, children: flatten(children) })
}

/**
 * The constructors for one surface, where an element that it lacks builds a fragment. With no surface, each builds
 * its own element.
 */
export function createElements(surface: string | undefined): ElementTable {
  const table: Record<string, Constructor> = {}
  for (const name of ELEMENT_NAMES) {
    const build = BUILDERS[name]
    const isDrawn = surface === undefined || isDrawnOn(surface, name)
    table[name] = isDrawn ? (props): UiElement => build(props ?? {}, flatten(props?.children)) : Fragment
  }
  return Object.freeze(table)
}

/** Sets the table in which `h` looks up a tag that is a string. */
export function setDefaultElements(table: ElementTable): void {
  defaultElements = table
}
