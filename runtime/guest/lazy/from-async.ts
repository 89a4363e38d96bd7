type Source = Partial<AsyncIterable<unknown> & Iterable<unknown>> & ArrayLike<unknown>
type Mapper = (value: unknown, index: number) => unknown

/** Items travel in boxes, because what an async iterator yields is not awaited again. */
const awaitedBox = (value: unknown): Promise<unknown[]> => Promise.resolve(value).then((settled) => [settled])

// Written with `then`, which carries the calling hook's frame into the mapper; `await` in runtime code does not.
function fromAsync(source: Source, map?: Mapper, thisArg?: unknown): Promise<unknown[]> {
  return new Promise((resolve, reject) => {
    if (map !== undefined && typeof map !== 'function') throw new TypeError('The mapper must be a function')
    const asyncIterator = source[Symbol.asyncIterator]?.()
    const iterator = asyncIterator ?? source[Symbol.iterator]?.() ?? Array.from(source).values()
    const items: unknown[] = []

    function close(error: unknown): void {
      const fail = (): void => reject(error)
      new Promise((closed) => closed(iterator.return?.())).then(fail, fail)
    }

    function take(step: IteratorResult<unknown>): void {
      if (step.done) return resolve(items)
      const boxed = asyncIterator ? Promise.resolve([step.value]) : awaitedBox(step.value)
      boxed
        .then(([value]) => (map ? awaitedBox(map.call(thisArg, value, items.length)) : [value]))
        .then(([item]) => {
          items.push(item)
          pull()
        }, close)
    }

    function pull(): void {
      new Promise<IteratorResult<unknown>>((pulled) => pulled(iterator.next())).then(take).catch(reject)
    }

    pull()
  })
}

export default (): object => ({ statics: { fromAsync } })
