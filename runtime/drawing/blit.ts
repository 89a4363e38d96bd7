import { type Fields, Refusal } from '../contract/rows/row.js'
import { quote } from '../contract/ui/checks.js'
import { walk } from '../contract/ui/find.js'
import type { UiElement, UiNode } from '../contract/ui/tree.js'
import { validateTree } from '../contract/ui/validate.js'
import type { MountedSite } from './mounted-site.js'

/** Replaces the picture of one of `plugin`'s Rasters or Images, with no redraw. Returns why not, if it does not. */
export function blit(
  instances: readonly MountedSite[],
  plugin: string,
  { key, cells, source, columns, rows }: Fields,
): string | undefined {
  const [type, stamp, picture] =
    cells === undefined ? (['Image', 'image', { source }] as const) : (['Raster', 'raster', { cells }] as const)
  const name = `${type} ${quote(String(key))}`

  for (const instance of instances.filter(({ site }) => site.surface === 'terminal')) {
    let drawn: UiElement | undefined
    walk(instance.tree, (element) => {
      if (element[stamp]?.plugin === plugin && element.props?.key === key) drawn = element
    })
    if (!drawn) continue
    const props = drawn.props!
    if ((columns ?? props.columns) !== props.columns || (rows ?? props.rows) !== props.rows) {
      return `${name} is drawn at ${props.columns} by ${props.rows}; draw it again to change its size`
    }
    const replacement = { ...drawn, props: { ...props, ...picture } }
    const replace = (node: UiNode): UiNode => {
      if (node === drawn) return replacement
      return typeof node === 'string' || !node.children ? node : { ...node, children: node.children.map(replace) }
    }
    try {
      validateTree(replacement, { surface: 'terminal', component: 'Pane' })
    } catch (error) {
      if (error instanceof Refusal) return error.message
      throw error
    }
    instance.show(replace(instance.tree) as UiElement)
    return undefined
  }
  return `no ${name} of ${plugin} is drawn there on the terminal`
}
