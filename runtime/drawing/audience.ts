import { missedField, type Registration } from '../contract/matcher.js'
import { isPluginSite, siteOf, type SiteRow } from '../contract/ui/sites.js'
import type { RenderInput } from '../contract/ui/tree.js'
import type { LoadedMod } from '../engine/loaded-mod.js'

type Hears = (hook: Registration, component: string) => boolean

const names = ({ matcher }: Registration, field: string): boolean => matcher !== undefined && field in matcher

const HEARD_BY: Record<NonNullable<SiteRow['heardBy']>, Hears> = {
  string: ({ matcher }, component) => [matcher?.component].flat().includes(component),
  matcher: (hook) => names(hook, 'component'),
  'matcher or *': (hook) => names(hook, 'component') || hook.pattern === '*',
}

/** For a site that hooks hear only by naming it: which hooks do. */
export function audienceOf(component: string): ((hook: Registration) => boolean) | undefined {
  if (isPluginSite(component)) return (hook) => names(hook, 'plugin')
  const { heardBy } = siteOf(component)
  return heardBy && ((hook): boolean => HEARD_BY[heardBy](hook, component))
}

/** Whether a hook of `plugin` could be selected for `input`. Only its realm can try a regular expression. */
export function mayHear(plugin: LoadedMod, input: RenderInput): boolean {
  const hears = audienceOf(input.component) ?? ((): boolean => true)
  return plugin
    .hooksOn('ui.render')
    .some(
      (hook) =>
        hears(hook) && missedField(hook.matcher, 'ui.render', input, plugin.name, plugin.engine.profile) === undefined,
    )
}

/** Whether a hook of `plugin` could take part in drawing `site`, through any chain that this raises. */
export function mayDraw(plugin: LoadedMod, site: RenderInput): boolean {
  const { isPerPlugin, list } = siteOf(site.component)
  if (!isPerPlugin) return mayHear(plugin, site)
  const rows = plugin.engine.plugins.map(({ name }) => ({ ...site, plugin: name }))
  return [...rows, ...(list ? [{ ...site, component: list }] : [])].some((input) => mayHear(plugin, input))
}
