import ipaddr from 'ipaddr.js'
import type { NetworkPolicy } from '../format/hook.js'
import { fitsWildcard, testWithin } from '../format/pattern.js'
import type { HostResolver } from '../format/types.js'

const BLOCKED_HOSTS = new Set([
  'localhost.localdomain',
  'ip6-localhost',
  'ip6-loopback',
  'metadata.google.internal',
  'metadata.azure.internal',
])
const METADATA_ADDRESSES = new Set(['169.254.169.254', '100.100.100.200', 'fd00:ec2::254'])
const PRIVATE_RANGES = new Set(['unspecified', 'private', 'carrierGradeNat', 'linkLocal', 'uniqueLocal'])

/** IPv6 prefixes that carry an IPv4 address (mapped, translated, compatible, NAT64, 6to4), with its first byte. */
const CARRIERS = [
  ['::ffff:0:0/96', 12],
  ['::ffff:0:0:0/96', 12],
  ['::/96', 12],
  ['64:ff9b::/96', 12],
  ['2002::/16', 2],
] as const

export interface Destination {
  url: URL
  /** The request must connect to one of these, since the name may resolve otherwise a second time. */
  addresses: readonly string[]
}

/** Says where a hook's request may go, or throws. Messages leave the URL out, which may hold a secret by now. */
export async function checkDestination(
  text: string,
  policy: NetworkPolicy,
  { resolve, matcherMs }: { resolve: HostResolver; matcherMs: number },
): Promise<Destination> {
  const url = URL.parse(text)
  if (!url || !['http:', 'https:'].includes(url.protocol)) throw new Error('its URL is not a valid http or https URL.')
  const host = url.hostname.replace(/^\[|\]$|\.+$/g, '')
  if (BLOCKED_HOSTS.has(host)) throw new Error(`the host ${host} is always refused.`)
  const { allowedUrls } = policy
  if (allowedUrls.length > 0 && !allowedUrls.some((pattern) => fitsUrl(pattern, url, matcherMs))) {
    throw new Error('its URL is not in the setting allowedHttpHookUrls.')
  }
  const addresses = ipaddr.isValid(host) ? [host] : await resolve(url.hostname)
  if (addresses.length === 0) throw new Error(`${host} has no address.`)
  for (const address of addresses) {
    const judged = judgedAs(address)
    if (METADATA_ADDRESSES.has(judged.toString())) throw new Error(`${address} is a metadata address, always refused.`)
    if (!policy.allowsPrivate && PRIVATE_RANGES.has(judged.range())) {
      throw new Error(
        `${address} is a private address. Set security.allowPrivateNetworkHooks at user scope to allow it.`,
      )
    }
  }
  return { url, addresses }
}

function judgedAs(text: string): ipaddr.IPv4 | ipaddr.IPv6 {
  const address = ipaddr.parse(text)
  if (address.kind() === 'ipv4' || address.range() === 'loopback') return address
  const bytes = address.toByteArray()
  const [, start] = CARRIERS.find(([prefix]) => address.match(ipaddr.parseCIDR(prefix))) ?? []
  return ipaddr.fromByteArray(start === undefined ? bytes : bytes.slice(start, start + 4))
}

/** The URL is judged as it will be requested, so `..` cannot lead out of an allowed path. */
function fitsUrl(pattern: string, url: URL, matcherMs: number): boolean {
  const spellings = url.href === `${url.origin}/` ? [url.href, url.origin] : [url.href]
  if (!pattern.includes('\\.')) return spellings.some((text) => fitsWildcard(pattern.toLowerCase(), text.toLowerCase()))
  // A `*` that follows no `.`, class or group is still the wildcard, as in `https://a\.example/*`.
  const regex = new RegExp(`^(?:${pattern.replaceAll(/(?<=^|\/|\\\.|:)\*/g, '.*')})$`, 'i')
  return spellings.some((text) => testWithin(regex, text, matcherMs) === true)
}
