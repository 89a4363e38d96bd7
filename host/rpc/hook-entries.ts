import { isRecord } from '../../runtime/base/equal.js'

/** A `hooks` object with each hook replaced. What has another shape stays, for the loader to report. */
export function mapHookEntries(config: object, replace: (entry: unknown) => unknown): Record<string, unknown> {
  const inGroup = (group: unknown): unknown =>
    isRecord(group) && Array.isArray(group.hooks) ? { ...group, hooks: group.hooks.map(replace) } : group
  return Object.fromEntries(
    Object.entries(config).map(([event, groups]) => [event, Array.isArray(groups) ? groups.map(inGroup) : groups]),
  )
}
