const DEFAULT_PORTS: Record<string, string> = { 'http:': '80', 'https:': '443' }
const HOST_AND_PORT = /^(\*\.)?(\[[\da-f:.]+\]|[^\s/\\:@?#*]+)(?::(\d{1,5}))?$/i

/** `host:port` of an http or https URL. */
export function endpointOf(url: string): string | undefined {
  if (!URL.canParse(url)) return undefined
  const { protocol, hostname, port } = new URL(url)
  const defaultPort = DEFAULT_PORTS[protocol]
  return defaultPort && `${hostname}:${port || defaultPort}`
}

/** An entry of the `net` grant, spelled as URLs spell it. Undefined unless it is `[*.]host[:port]`. */
export function normalizeHost(entry: string): string | undefined {
  const [, wildcard = '', host, port] = HOST_AND_PORT.exec(entry) ?? []
  if (host === undefined || !URL.canParse(`http://${host}:${port ?? ''}`)) return undefined
  return wildcard + new URL(`http://${host}`).hostname + (port === undefined ? '' : `:${Number(port)}`)
}

/** Whether a normalized entry takes in an endpoint, or the whole of another entry. */
export function hostCovers(entry: string, target: string): boolean {
  const [host = '', port] = splitPort(entry)
  const [targetHost = '', targetPort] = splitPort(target)
  const isSameHost = host.startsWith('*.') ? targetHost.endsWith(host.slice(1)) : host === targetHost
  return isSameHost && (port === undefined || port === targetPort)
}

function splitPort(endpoint: string): string[] {
  return endpoint.split(/:(?=\d+$)/)
}
