import type { Fields } from '../../contract/rows/row.js'
import type { On } from '../registry.js'
import { mockClock } from './mock-clock.js'

interface Stored {
  value: unknown
  version: number
}

const copyOf = (value: unknown): unknown => (value === undefined ? undefined : JSON.parse(JSON.stringify(value)))

/** One store for all plugins. */
function mockStore(on: On, initial: Fields = {}): void {
  const entries = new Map<unknown, Stored>()
  let lastVersion = 0
  for (const [key, value] of Object.entries(initial)) entries.set(key, { value: copyOf(value), version: ++lastVersion })
  const versionOf = (key: unknown): number => entries.get(key)?.version ?? 0
  const misses = ({ key, ifVersion }: Fields): boolean => ifVersion !== undefined && ifVersion !== versionOf(key)

  on('store.get', (_: unknown, { key, isVersioned }: Fields) => ({
    value: entries.get(key)?.value,
    ...(isVersioned === true && { version: versionOf(key) }),
  }))
  on('store.set', (_: unknown, e: Fields) => {
    const isSet = !misses(e)
    if (isSet) entries.set(e.key, { value: e.value, version: ++lastVersion })
    return { value: e.ifVersion === undefined ? undefined : { isSet, version: versionOf(e.key) } }
  })
  on('store.delete', (_: unknown, e: Fields) => {
    const isDeleted = !misses(e)
    if (isDeleted) entries.delete(e.key)
    return { value: e.ifVersion === undefined ? undefined : { isDeleted, version: versionOf(e.key) } }
  })
  on('store.keys', () => ({ value: [...entries.keys()] }))
}

function mockEnv(on: On, variables: Record<string, string | undefined>): void {
  on('env.get', (_: unknown, { name }: { name: string }) => ({
    value: Object.hasOwn(variables, name) ? variables[name] : undefined,
  }))
}

function mockSession(on: On): { appended(): Fields[] } {
  const rows: Fields[] = []
  on('session.append', async (_: unknown, e: Fields, next: (e: Fields) => Promise<Fields>) => {
    const result = await next(e)
    if (result.deny === undefined) rows.push({ ...e, ...result })
    return result
  })
  return { appended: () => [...rows] }
}

/** Each mock is only a set of stubs. `quiet` resolves when all the work that is awake has been done. */
export function createMock(quiet: () => Promise<void>): object {
  const clock = (on: On, { now = 0 }: { now?: number } = {}): object => mockClock(on, now, quiet)
  return Object.freeze({ clock, store: mockStore, env: mockEnv, session: mockSession })
}
