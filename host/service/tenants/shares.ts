import { CAPACITY, type Capacity, overloaded, type Release, type Resource } from '../admission.js'

/** The totals that the main process counts, since a tenant's process can wait for its answer before it takes one. */
const COUNTED = ['connections', 'sessions', 'realms'] as const
/** The totals that are divided in advance. The other limits are those of one connection. */
const DIVIDED = ['drawings', 'own-workers', 'calls', 'held-bytes'] as const

type Counted = Record<(typeof COUNTED)[number], number>

export interface Share {
  /** The most that the tenant may take. */
  capacity: Capacity
  /** What is kept free for it, whatever the others take. */
  reserved: Counted
}

/** Divides the server's totals among tenants, given what each has in the file. */
export function divide(totals: Capacity, asked: readonly Partial<Capacity>[]): { shares: Share[]; warnings: string[] } {
  const shares = asked.map((): Share => ({ capacity: { ...totals }, reserved: newAccount().reserved }))
  const warnings: string[] = []
  for (const resource of Object.keys(CAPACITY) as Resource[]) {
    const total = totals[resource]
    const given = asked.map((own) => own[resource])
    const isTotal = isAmong(COUNTED, resource) || isAmong(DIVIDED, resource)
    const wanted = isTotal ? withEqualShares(given, total) : given.map((amount = total) => Math.min(amount, total))
    const isOverbooked = isTotal && sum(wanted) > total
    const most = isOverbooked && isAmong(DIVIDED, resource) ? scaledDown(wanted, total) : wanted
    const sure = isOverbooked ? Math.ceil(Math.floor(total / asked.length) / 2) : total
    for (const [index, { capacity, reserved }] of shares.entries()) {
      capacity[resource] = most[index]!
      if (isAmong(COUNTED, resource)) reserved[resource] = Math.min(capacity[resource], sure)
    }
    if (!isOverbooked) continue
    const effect = most === wanted ? `each is sure of at most ${sure}` : 'each gets less, in proportion'
    warnings.push(`The tenants' max-${resource} add up to more than --max-${resource} (${total}), so ${effect}.`)
  }
  return { shares, warnings }
}

/** Those that name no amount share what the others leave, or the whole if too little is left. */
function withEqualShares(given: readonly (number | undefined)[], total: number): number[] {
  const silent = given.filter((amount) => amount === undefined).length
  const left = total - sum(given)
  const equal = Math.max(1, Math.floor(left >= silent ? left / silent : total / given.length))
  return given.map((amount = equal) => Math.min(amount, total))
}

/** Running sums are rounded, and not each amount, so that no part of the total is lost. */
function scaledDown(amounts: readonly number[], total: number): number[] {
  const upTo = (end: number): number => Math.round((sum(amounts.slice(0, end)) * total) / sum(amounts))
  return amounts.map((_amount, index) => upTo(index + 1) - upTo(index))
}

/** One tenant's part of the counted totals. */
export interface Account {
  used: Counted
  reserved: Counted
}

export function newAccount(): Account {
  return { used: { connections: 0, sessions: 0, realms: 0 }, reserved: { connections: 0, sessions: 0, realms: 0 } }
}

/** Takes all of it or none. Past its own reserve, a tenant may take only what is in nobody else's. */
export function takeFromTotals(
  totals: Capacity,
  accounts: readonly Account[],
  own: Account,
  amounts: Partial<Counted>,
  onRefusal: (resource: Resource) => void,
): Release {
  let held = COUNTED.filter((resource) => amounts[resource])
  for (const resource of held) {
    const after = own.used[resource] + amounts[resource]!
    const isReserved = after <= own.reserved[resource]
    const others = accounts
      .filter((account) => account !== own)
      .map(({ used, reserved }) => Math.max(used[resource], isReserved ? 0 : reserved[resource]))
    if (after + sum(others) <= totals[resource]) continue
    onRefusal(resource)
    throw overloaded(resource, totals[resource], false)
  }
  for (const resource of held) own.used[resource] += amounts[resource]!
  return () => {
    for (const resource of held) own.used[resource] -= amounts[resource]!
    held = []
  }
}

function sum(amounts: readonly (number | undefined)[]): number {
  return amounts.reduce<number>((total, amount = 0) => total + amount, 0)
}

function isAmong<Name extends Resource>(names: readonly Name[], resource: Resource): resource is Name {
  return names.some((name) => name === resource)
}
