export const SETTABLE_URL_PARTS = [
  'href',
  'protocol',
  'username',
  'password',
  'host',
  'hostname',
  'port',
  'pathname',
  'search',
  'hash',
] as const

/** A parsed URL as it crosses the bridge. */
export type UrlParts = Record<(typeof SETTABLE_URL_PARTS)[number] | 'origin', string>
