import * as z from 'zod'
import { fieldOf, isRecord } from '../../base/equal.js'
import { method, op } from '../rows/define.js'
import type { EventEntries, Fields } from '../rows/row.js'
import { fields, nonEmpty, record } from '../rows/shapes.js'

const settingsSource = () => z.enum(['user', 'project', 'local', 'flag', 'policy'])

export const SETTINGS_EVENTS = {
  'settings.read': {
    about: 'Reads the settings, merged or from one source.',
    build: () =>
      op({
        input: fields({
          source: settingsSource().optional(),
          layers: z.array(fields({ source: settingsSource(), settings: record() })).optional(),
        }),
        value: record(),
        grant: 'settings',
      }),
  },
} satisfies EventEntries

export const SETTINGS_METHODS = {
  'settings.read': () =>
    method({
      takes: { options: z.object({ source: settingsSource().optional(), key: nonEmpty().optional() }).optional() },
      // The settings files stay with the host, so a hook sees only their merged result, from `next`.
      pack: ({ options }) => ({ source: options?.source, layers: [] }),
      unpack: ({ value }, { args }) => {
        const key = (args[0] as Fields | undefined)?.key
        return typeof key === 'string' && isRecord(value) ? fieldOf(value, key) : value
      },
    }),
}
