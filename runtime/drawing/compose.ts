import { siteOf } from '../contract/ui/sites.js'
import type { RenderInput, UiElement, UiNode, UiProps } from '../contract/ui/tree.js'
import type { LoadedMod } from '../engine/loaded-mod.js'
import { mayHear } from './audience.js'
import type { Pass } from './pass.js'

interface Row {
  plugin: string
  tree: UiElement
}

/** How a List site shows the plugins' trees to its hooks, and lays out those that they leave. */
interface Arrangement {
  propsOf(rows: Row[]): UiProps
  rowsLeft(props: UiProps, rows: Row[]): Row[]
  layOut(rows: Row[]): UiElement
}

function stacked(rows: Row[]): UiElement {
  if (rows.length === 1) return rows[0]!.tree
  return { type: 'Box', props: { flexDirection: 'column' }, children: rows.map(({ tree }) => tree) }
}

const BY_TREE: Arrangement = {
  propsOf: (rows) => ({ rows }),
  rowsLeft: (props) => props.rows as Row[],
  layOut: stacked,
}

const BY_NAME: Arrangement = {
  propsOf: (rows) => ({ plugins: rows.map(({ plugin }) => plugin) }),
  rowsLeft: (props, rows) =>
    (props.plugins as string[]).flatMap((name) => rows.filter(({ plugin }) => plugin === name)),
  layOut: (rows) => ({
    type: 'Box',
    children: rows.map(({ plugin, tree }) => ({ type: 'Box', part: { plugin }, children: [tree] })),
  }),
}

/** Draws the site of `pass`: through one chain, or through one for each plugin and then that of the site's list. */
export async function compose(
  pass: Pass,
  plugins: readonly LoadedMod[],
  chain: (input: RenderInput) => Promise<UiElement>,
): Promise<UiElement> {
  const { site } = pass
  const { isPerPlugin, list } = siteOf(site.component)
  if (!isPerPlugin || site.plugin !== undefined) return chain(site)

  const asked = plugins.filter((plugin) => mayHear(plugin, { ...site, plugin: plugin.name }))
  const answers = await Promise.all(
    asked.map(async ({ name: plugin }) => ({ plugin, tree: await chain({ ...site, plugin }) })),
  )
  const rows = answers.filter(({ tree }) => tree.type !== 'engine')
  if (!list) return rows.length > 0 ? stacked(rows) : pass.engineNode(site.props)

  const arrangement = siteOf(list).narrowed === 'rows' ? BY_TREE : BY_NAME
  const shown = arrangement.propsOf(rows)
  const isOfList = (props: UiProps): boolean => Object.keys(shown).every((name) => Array.isArray(props[name]))

  /** The list's engine node stands for the rows that reached its core. */
  function expand(node: UiNode): UiNode {
    if (typeof node === 'string') return node
    if (node.children) return { ...node, children: node.children.map(expand) }
    const props = node.type === 'engine' ? pass.propsOf(node.ref!) : {}
    const left = isOfList(props) ? arrangement.rowsLeft(props, rows) : []
    return left.length > 0 ? arrangement.layOut(left) : node
  }
  return expand(await chain({ ...site, component: list, props: { ...site.props, ...shown } })) as UiElement
}
