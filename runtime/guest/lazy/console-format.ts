import { format } from '../testing/format.js'

const plain = (value: unknown): string => (typeof value === 'string' ? value : format(value))

function numeric(convert: (value: string) => number): (value: unknown) => string {
  return (value) => {
    if (typeof value === 'bigint') return format(value)
    return format(typeof value === 'symbol' || Object(value) === value ? NaN : convert(value as string))
  }
}

function json(value: unknown): string {
  try {
    return String(JSON.stringify(value))
  } catch {
    return format(value)
  }
}

const PLACEHOLDERS: Record<string, (value: unknown) => string> = {
  '%s': plain,
  '%d': numeric(Number),
  '%i': numeric(parseInt),
  '%f': numeric(parseFloat),
  '%j': json,
  '%o': format,
  '%O': format,
  '%c': () => '',
}

function formatArguments(args: unknown[]): string {
  const [first] = args
  if (typeof first !== 'string' || args.length === 1) return args.map(plain).join(' ')
  let used = 1
  const filled = first.replace(/%[sdifjoOc%]/g, (placeholder) => {
    const write = PLACEHOLDERS[placeholder]
    if (!write) return '%'
    return used < args.length ? write(args[used++]) : placeholder
  })
  return [filled, ...args.slice(used).map(plain)].join(' ')
}

export default (): ((args: unknown[]) => string) => formatArguments
