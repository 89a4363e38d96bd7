import type { Internals } from '../internals.js'
import { expect } from '../testing/expect.js'
import { createMock } from '../testing/mock.js'
import { Suite } from '../testing/suite.js'

/** Turns a realm into that of a test file. */
export default function installKit(internals: Internals): void {
  const suite = new Suite(internals)
  const kit = { ...suite.declarations, expect, mock: createMock(() => internals.ask('kit.quiet', undefined)) }
  internals.packages['claude-code/testing'] = () => kit
  internals.offer({
    declare: ({ entry, raisable }, task) => task.settle(internals.importModule(entry), () => suite.close(raisable)),
    runTest: (index, task) => task.settle(suite.run(index), () => undefined),
  })
}
