export type Options = Record<string, string | number | boolean>

/** The `locales` argument of Intl as plain data. The worker checks the tags. */
export function localeList(locales: unknown): string[] {
  if (locales === undefined) return []
  if (locales === null) throw new TypeError('Incorrect locale information provided')
  if (typeof locales === 'string' || isLocale(locales)) return [String(locales)]
  return Array.from(locales as ArrayLike<unknown>, (locale) => {
    if (Object(locale) !== locale && typeof locale !== 'string') throw new TypeError('A locale must be a string')
    return String(locale)
  })
}

function isLocale(value: unknown): boolean {
  return Object.prototype.toString.call(value) === '[object Intl.Locale]'
}

/** The `options` argument of Intl as plain data, inherited options included. */
export function plainOptions(options: unknown): Options {
  if (options === null) throw new TypeError('The options must be an object')
  const plain: Options = {}
  for (const key in options as object) {
    const value = (options as Record<string, unknown>)[key]
    if (value === undefined) continue
    plain[key] = typeof value === 'number' || typeof value === 'boolean' ? value : String(value)
  }
  return plain
}
