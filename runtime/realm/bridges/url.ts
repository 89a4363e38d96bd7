import { SETTABLE_URL_PARTS, type UrlParts } from '../../guest/lazy/url/parts.js'
import { oneOf, text, type Bridge } from './arguments.js'

const MAX_URL_LENGTH = 2 * 1024 * 1024
/** Punycode takes time in the square of a host name's length. */
const MAX_AUTHORITY_LENGTH = 4096
const AUTHORITY = /^(?:blob: *)?(?:(?:https?|wss?|ftp|file):|[\\/]{2})[\\/]*([^\\/?#]*)/i

function urlText(value: unknown): string {
  const url = text(value, 'The URL', MAX_URL_LENGTH)
  const asParsed = url.replace(/^[^!-\uffff]+|[\t\n\r]/g, '')
  text(AUTHORITY.exec(asParsed)?.[1] ?? '', 'The host of the URL', MAX_AUTHORITY_LENGTH)
  return url
}

function partsOf(url: URL): UrlParts {
  return Object.fromEntries([...SETTABLE_URL_PARTS, 'origin' as const].map((part) => [part, url[part]])) as UrlParts
}

function parse(input: unknown, base: unknown): UrlParts | null {
  const [relative, absolute] = [urlText(input), base === null ? undefined : urlText(base)]
  // Not URL.canParse, which on Node 20 and 22 rejects some non-ASCII hosts once it is optimised.
  try {
    return partsOf(new URL(relative, absolute))
  } catch {
    return null
  }
}

function set(href: unknown, name: unknown, value: unknown): UrlParts {
  const part = oneOf(name, 'The part of the URL', SETTABLE_URL_PARTS)
  if (part === 'href') return partsOf(new URL(urlText(value)))
  const url = new URL(urlText(href))
  // Node's setters parse `href` again and abort the process if that fails, so it has to be one that just parsed.
  if (url.href !== href) throw new TypeError('Invalid URL')
  url[part] = text(value, `The ${part} of the URL`, part.startsWith('host') ? MAX_AUTHORITY_LENGTH : MAX_URL_LENGTH)
  // A new scheme can turn a path into a host, which `origin` would then parse.
  urlText(url.href)
  return partsOf(url)
}

export const URL_BRIDGES: Record<string, Bridge> = {
  'url.parse': parse,
  'url.set': set,
  'url.query': (query) => [...new URLSearchParams(text(query, 'The query', MAX_URL_LENGTH))],
}
