import { refuse, TREE_LIMITS } from './checks.js'
import { textOf, walk } from './find.js'
import { presentTree } from './present.js'
import { stampTree } from './stamp.js'
import { CLIENT_ELEMENTS } from './surfaces.js'
import type { Surface, UiElement } from './tree.js'
import { validateTree } from './validate.js'

/** Makes what a Client's module returned into the tree that a surface gets, or throws a `Refusal`. */
export function acceptClientTree(tree: unknown, plugin: string, surface: Surface): UiElement {
  validateTree(tree, { surface, component: 'a Client' })
  walk(tree, ({ type }) => {
    if (!CLIENT_ELEMENTS.some((name) => name === type))
      refuse(`${type} in a Client, which draws only ${CLIENT_ELEMENTS.join(', ')}`)
  })
  if (textOf(tree).length > TREE_LIMITS.textChars)
    refuse(`its tree holds more than ${TREE_LIMITS.textChars} characters`)
  const { part: _part, ...stamped } = stampTree(tree, plugin, [])
  return presentTree(stamped, surface)
}
