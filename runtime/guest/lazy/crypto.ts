import { namedError } from '../globals/define.js'
import type { GlobalsHost } from '../globals/host.js'
import { bytesOf } from './shared/buffers.js'

export default (host: GlobalsHost): object => ({
  crypto: {
    randomUUID: (): string => host.bridge('crypto.uuid') as string,

    getRandomValues<View>(view: View): View {
      if (!ArrayBuffer.isView(view) || !/int/i.test(Object.prototype.toString.call(view))) {
        throw namedError('TypeMismatchError', 'crypto.getRandomValues takes an integer typed array')
      }
      bytesOf(view, 'crypto.getRandomValues').set(host.bridge('crypto.random', view.byteLength) as Uint8Array)
      return view
    },

    subtle: {
      digest: (algorithm: string | { name: string }, data: unknown): Promise<ArrayBuffer> =>
        new Promise((resolve) => {
          const name = String(typeof algorithm === 'object' ? algorithm.name : algorithm)
          const digest = host.bridge('crypto.digest', name, bytesOf(data, 'crypto.subtle.digest')) as Uint8Array
          resolve(digest.slice().buffer)
        }),
    },
  },
})
