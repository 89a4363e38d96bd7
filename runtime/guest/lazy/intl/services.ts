/** How an argument is converted before it crosses the bridge, and checked after. */
export type ArgumentKind = 'name' | 'text' | 'texts' | 'number' | 'decimal' | 'time'

/** The Intl constructors that a mod may use, their methods, and the arguments of each. */
export const INTL_SERVICES = {
  Collator: { compare: ['text', 'text'] },
  DateTimeFormat: {
    format: ['time'],
    formatToParts: ['time'],
    formatRange: ['time', 'time'],
    formatRangeToParts: ['time', 'time'],
  },
  DisplayNames: { of: ['name'] },
  ListFormat: { format: ['texts'], formatToParts: ['texts'] },
  NumberFormat: {
    format: ['decimal'],
    formatToParts: ['decimal'],
    formatRange: ['decimal', 'decimal'],
    formatRangeToParts: ['decimal', 'decimal'],
  },
  PluralRules: { select: ['number'], selectRange: ['number', 'number'] },
  RelativeTimeFormat: { format: ['number', 'name'], formatToParts: ['number', 'name'] },
  Segmenter: {},
} satisfies Record<string, Record<string, ArgumentKind[]>>

export type ServiceName = keyof typeof INTL_SERVICES

export const LOCALE_FIELDS = [
  'baseName',
  'language',
  'script',
  'region',
  'calendar',
  'caseFirst',
  'collation',
  'hourCycle',
  'numberingSystem',
  'numeric',
] as const

/** Methods of Intl.Locale by the name of the getter that older V8 has in their place. */
export const LOCALE_INFO = {
  calendars: 'getCalendars',
  collations: 'getCollations',
  hourCycles: 'getHourCycles',
  numberingSystems: 'getNumberingSystems',
  textInfo: 'getTextInfo',
  timeZones: 'getTimeZones',
  weekInfo: 'getWeekInfo',
} as const
