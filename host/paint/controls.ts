import type { ClientView, ElementTarget } from '../../runtime/contract/ui/drawing.js'
import type { UiElement, UiNode, UiProps } from '../../runtime/contract/ui/tree.js'

/** An element that can have the focus. */
export interface Control {
  /** The same from one draw to the next. */
  id: string
  element: UiElement
  props: UiProps
  target: ElementTarget
}

export interface SelectOption {
  value: string
  label?: string
}

const FOCUSABLE: readonly string[] = ['Button', 'Input', 'Select', 'Client']

export function optionsOf(props: UiProps): SelectOption[] {
  return Array.isArray(props.options) ? props.options : []
}

/** Gives the lookup from a Client element to what it drew. */
export function clientFinder(clients: readonly ClientView[]): (element: UiElement) => ClientView | undefined {
  const byAddress = new Map(clients.map((client) => [`${client.plugin}\n${client.key}`, client]))
  return ({ type, client, props }) =>
    type === 'Client' ? byAddress.get(`${client?.plugin}\n${props?.key}`) : undefined
}

/** The controls that are shown, in the order of the tree. */
export function controlsOf(tree: UiElement, clients: readonly ClientView[]): Control[] {
  const clientOf = clientFinder(clients)
  const namesakes = new Map<string, Control[]>()
  const controls: Control[] = []

  function visit(element: UiNode, within: string | undefined): void {
    if (typeof element === 'string' || element.props?.display === 'none') return
    const { type, props = {}, press, children = [] } = element
    const client = within === undefined ? clientOf(element) : undefined
    if (type === 'Client' && (!client || client.fault)) return
    if (FOCUSABLE.includes(type)) {
      const target = { key: String(props.key), plugin: (press ?? client)?.plugin, in: within }
      const name = JSON.stringify([type, target])
      const group = namesakes.get(name) ?? []
      const control = { id: name + group.length, element, props, target }
      namesakes.set(name, group)
      group.push(control)
      controls.push(control)
    }
    if (client) visit(client.tree, client.key)
    for (const child of children) visit(child, within)
  }

  visit(tree, undefined)
  // A handle goes stale with the next draw, so it is named only where the key does not tell Buttons apart.
  for (const group of namesakes.values()) {
    if (group.length > 1) for (const { target, element } of group) target.handle = element.press?.handle
  }
  return controls
}
