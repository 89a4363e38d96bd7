import { isDeepStrictEqual } from 'node:util'
import { isRecord } from '../../base/equal.js'
import { refuse } from './checks.js'
import { textOf, walk } from './find.js'
import { siteOf } from './sites.js'
import type { Place, UiElement, UiNode, UiProps } from './tree.js'

/** The rules that a site sets for the tree as a whole. Its nodes are known to be valid. */
export function checkSiteTree(tree: UiElement, { surface, component }: Place): void {
  const { takesNoTree, rowsAbove } = siteOf(component)
  if (takesNoTree && tree.type !== 'engine') refuse('a tree of its own: rewrite the props and return next(e)')
  if (!rowsAbove) return

  let dialogs = 0
  walk(tree, (element) => (dialogs += Number(element.type === 'engine')))
  if (dialogs !== 1) refuse(`${dialogs} engine nodes; ${component} is drawn by exactly one`)
  if (!endsInDialog(tree)) refuse('draws below the dialog')
  const allowed = surface === 'terminal' ? rowsAbove.terminal : rowsAbove.elsewhere
  if (rowsOf(tree) > allowed) refuse(`more than ${allowed} rows around the dialog`)
}

function endsInDialog(node: UiNode | undefined): boolean {
  if (typeof node !== 'object') return false
  const isReversed = String(node.props?.flexDirection).endsWith('reverse')
  return node.type === 'engine' || endsInDialog(node.children?.at(isReversed ? 0 : -1))
}

/** Nothing is laid out here, so each child of a Box counts as if it had rows of its own. */
function rowsOf(node: UiNode): number {
  if (typeof node !== 'string') {
    if (node.type === 'engine') return 0
    if (node.type === 'Box') return (node.children ?? []).reduce((rows, child) => rows + rowsOf(child), 0)
    if (typeof node.props?.rows === 'number') return node.props.rows
  }
  return textOf(node).split('\n').length
}

/** Refuses props that a hook may not hand to `next` in place of those it received. */
export function checkRewrite(component: string, given: UiProps, received: UiProps): void {
  const { pinned = [], typed = {}, narrowed } = siteOf(component)
  for (const prop of pinned === 'all' ? Object.keys({ ...received, ...given }) : pinned) {
    if (!isDeepStrictEqual(given[prop], received[prop])) refuseProp(`a changed props.${prop}, which is read-only`)
  }
  for (const [prop, type] of Object.entries(typed)) {
    const value = given[prop]
    if (value !== received[prop] && !type.split(' or ').includes(typeOf(value))) {
      refuseProp(`a props.${prop} that is not of the type ${type}`)
    }
  }
  if (narrowed && !isNarrowed(listOf(given[narrowed]), listOf(received[narrowed]))) {
    refuseProp(`a props.${narrowed} that adds or changes an entry; it may only drop or reorder them`)
  }
  if (component === 'ToolGroup' && !isDeepStrictEqual(callIds(given), callIds(received))) {
    refuseProp('props.calls whose tool_use_ids are not the ones it received')
  }
}

function refuseProp(what: string): never {
  refuse(`next() passed an argument with ${what}`)
}

function typeOf(value: unknown): string {
  if (value === null) return 'null'
  return Array.isArray(value) ? 'array' : typeof value
}

export function listOf(value: unknown): unknown[] {
  return Array.isArray(value) ? value : []
}

function isNarrowed(given: unknown[], received: unknown[]): boolean {
  const left = [...received]
  return given.every((entry) => {
    const at = left.findIndex((candidate) => isDeepStrictEqual(candidate, entry))
    return at >= 0 && left.splice(at, 1).length > 0
  })
}

function callIds(props: UiProps): unknown[] {
  return listOf(props.calls).map((call) => (isRecord(call) ? call.tool_use_id : undefined))
}
