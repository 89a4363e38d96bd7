import { isDeepStrictEqual } from 'node:util'
import type { Acts } from '../contract/ui/drawing.js'
import { gestureOf, perform } from './elements.js'
import type { MountedSite } from './mounted-site.js'

const ACTS: { [Act in keyof Acts]: (instance: MountedSite, argument: Acts[Act]) => unknown } = {
  press: (instance, argument) => perform(instance, gestureOf('press', argument)),
  input: (instance, argument) => perform(instance, gestureOf('input', argument)),
  select: (instance, argument) => perform(instance, gestureOf('select', argument)),
  key: (instance, { in: key, plugin, ...value }) => instance.client({ in: key, plugin }).hear({ kind: 'onKey', value }),
  pointer: (instance, { in: key, plugin, ...value }) =>
    instance.client({ in: key, plugin }).hear({ kind: 'onPointer', value }),
  resize: (instance, { in: key, plugin, ...region }) => instance.client({ in: key, plugin }).tell(region),
  setWindow: (instance, change) => instance.setWindow(change),

  /** With nothing given, the hooks are asked again. Otherwise only for new props or a new width. */
  redraw(instance, change) {
    const before = instance.site
    const site = (instance.site = { ...before, ...change })
    const isSame = isDeepStrictEqual(site.props, before.props) && site.viewport?.columns === before.viewport?.columns
    return isSame && Object.keys(change).length > 0 ? undefined : instance.draw()
  },
}

/** `argument` has passed `checkAct`. */
export async function act<Act extends keyof Acts>(
  instance: MountedSite,
  name: Act,
  argument: Acts[Act],
): Promise<unknown> {
  return ACTS[name](instance, argument)
}
