interface Segment {
  segment: string
  index: number
  input: string
  isWordLike?: boolean
}

/** The first segments of a text, each as its length and whether it is a word (null unless words were asked for). */
export type Split = (text: string) => [length: number, isWordLike: boolean | null][]

/** The text crosses the bridge a window at a time, so that time grows with the segments read. */
const WINDOW = 1024
/** What follows a window can move the boundaries near its end, so those are found again in the next one. */
const LOOKAHEAD = 256

function* segmentsOf(input: string, split: Split): Generator<Segment> {
  let index = 0
  let window = WINDOW
  while (index < input.length) {
    const start = index
    const trusted = start + window >= input.length ? input.length : start + window - LOOKAHEAD
    for (const [length, isWordLike] of split(input.slice(start, start + window))) {
      if (index + length > trusted) break
      const segment = input.slice(index, index + length)
      yield isWordLike === null ? { segment, index, input } : { segment, index, input, isWordLike }
      index += length
    }
    window = index === start ? window * 2 : WINDOW
  }
}

export function createSegments(input: string, split: Split): object {
  let known: Segment[] | undefined
  return {
    [Symbol.iterator]: (): Generator<Segment> => segmentsOf(input, split),

    containing(position?: number): Segment | undefined {
      const wanted = Math.trunc(Number(position)) || 0
      if (wanted < 0 || wanted >= input.length) return undefined
      known ??= [...segmentsOf(input, split)]
      let low = 0
      for (let high = known.length; high - low > 1;) {
        const middle = (low + high) >> 1
        if ((known[middle] as Segment).index <= wanted) low = middle
        else high = middle
      }
      return { ...(known[low] as Segment) }
    },
  }
}
