import * as fs from 'node:fs'
import { homedir } from 'node:os'
import { dirname, resolve } from 'node:path'
import which from 'which'
import writeFileAtomic from 'write-file-atomic'
import * as z from 'zod'
import { parseJson } from '../../../runtime/base/data.js'
import { messageOf, ModError } from '../../../runtime/base/errors.js'
import { readLock } from '../../installed/lock.js'
import type { AgentTable, AttachPlace } from '../base/agent-table.js'
import { cannotEdit, type Draft, Drafts } from '../base/drafts.js'
import { attachedPath, installLaunchers, launcherFault, launchersOf } from './launchers.js'

/** What `attach` did, so that `detach` can give back the very bytes of a file that nobody has changed since. */
const receiptSchema = z.object({
  format: z.literal(1),
  files: z.array(z.object({ path: z.string(), before: z.string().optional(), after: z.string().optional() })),
  madeFolders: z.array(z.string()),
})
type Receipt = z.output<typeof receiptSchema>

export interface AttachmentState {
  /** Whether the agent's program or its folder is here. */
  isFound: boolean
  isAttached: boolean
  /** Why the attachment does not work, and what to do. */
  fault?: string | undefined
}

/** One agent's attachment, in the folder that the environment names. */
export class Attachment {
  readonly #table: AgentTable
  readonly #home: string
  readonly #signal: AbortSignal | undefined
  readonly folder: string

  constructor(table: AgentTable, home: string, signal?: AbortSignal) {
    this.#table = table
    this.#home = home
    this.#signal = signal
    this.folder = resolve(table.folder(process.env, homedir()))
  }

  /** Gives the files that changed, and lines for the person. */
  async attach(): Promise<{ changed: string[]; notes: string[]; obstacle: string | undefined }> {
    const settings = await this.#table.settings()
    const [place, bare] = [this.#place(), await this.#detached()]
    const notes = (await settings.attach(place)) ?? []
    const obstacle = settings.obstacle?.(place)
    demandWritable(place.files.changes)
    installLaunchers(this.#home)
    const receipt = this.#receipt()
    for (const { path, before, after } of place.files.all) {
      const detached = bare.find((draft) => draft.path === path)
      receipt.files = receipt.files.filter((file) => file.path !== path)
      const original = detached ? detached.after : before
      if (original !== after) receipt.files.push({ path, before: original, after })
      if (after !== undefined) receipt.madeFolders.push(...missingFolders(dirname(path)))
    }
    this.#keep(receipt)
    save(place.files.changes)
    return { changed: place.files.changes.map(({ path }) => path), notes, obstacle }
  }

  /** Gives the files that changed. */
  async detach(): Promise<string[]> {
    const drafts = await this.#detached()
    const changes = drafts.filter(({ before, after }) => before !== after)
    demandWritable(changes)
    save(changes)
    const { files, madeFolders } = this.#receipt()
    const isEmpty = (folder: string): boolean => fs.existsSync(folder) && fs.readdirSync(folder).length === 0
    for (const folder of madeFolders.toSorted().reverse()) if (isEmpty(folder)) fs.rmdirSync(folder)
    this.#keep({
      format: 1,
      // The same agent may be attached in another folder too.
      files: files.filter(({ path }) => !drafts.some((draft) => draft.path === path)),
      madeFolders: madeFolders.filter((folder) => fs.existsSync(folder)),
    })
    return changes.map(({ path }) => path)
  }

  async state(): Promise<AttachmentState> {
    const place = this.#place()
    const isFound = place.program !== undefined || fs.existsSync(this.folder)
    const mend = (fault: string | undefined): string | undefined =>
      fault && `${fault}. Run mod-run attach ${this.#table.name}.`
    let isAttached = this.#receipt().files.some(({ path }) => path.startsWith(`${this.folder}/`))
    try {
      isAttached ||= (await this.#detached()).some(({ before, after }) => before !== after)
      if (!isAttached) return { isFound, isAttached }
      const settings = await this.#table.settings()
      await settings.attach(place)
      const [stale] = place.files.changes
      const fault = mend(stale ? `${stale.path} lacks a part of it` : launcherFault(this.#home))
      // Throws for a lock file with which no session could run the mods.
      readLock(this.#home)
      return { isFound, isAttached, fault: fault ?? settings.obstacle?.(place) }
    } catch (error) {
      return { isFound, isAttached, fault: messageOf(error) }
    }
  }

  /** The agent's files, each with its text without the attachment. */
  async #detached(): Promise<Draft[]> {
    const place = this.#place()
    ;(await this.#table.settings()).detach(place)
    const { files } = this.#receipt()
    return place.files.all.map((draft) => {
      const untouched = files.find(({ path, after }) => path === draft.path && after === draft.before)
      return untouched ? { ...draft, after: untouched.before } : draft
    })
  }

  #place(): AttachPlace {
    const program = which.sync(this.#table.program, { nothrow: true }) ?? undefined
    return {
      folder: this.folder,
      launchers: launchersOf(this.#home),
      program,
      files: new Drafts(),
      signal: this.#signal,
    }
  }

  get #receiptPath(): string {
    return attachedPath(this.#home, `${this.#table.name}.json`)
  }

  #receipt(): Receipt {
    const text = fs.existsSync(this.#receiptPath) ? fs.readFileSync(this.#receiptPath, 'utf8') : ''
    return receiptSchema.safeParse(parseJson(text)).data ?? { format: 1, files: [], madeFolders: [] }
  }

  /** Settings can hold keys, so only the user may read the receipt. */
  #keep(receipt: Receipt): void {
    if (receipt.files.length === 0) fs.rmSync(this.#receiptPath, { force: true })
    else writeFileAtomic.sync(this.#receiptPath, JSON.stringify(receipt), { mode: 0o600 })
  }
}

function missingFolders(folder: string): string[] {
  return fs.existsSync(folder) ? [] : [folder, ...missingFolders(dirname(folder))]
}

/** Before any file is written, so that none is if one cannot be. A file is replaced, which takes its folder too. */
function demandWritable(changes: readonly Draft[]): void {
  for (const { path, before } of changes) {
    const needed =
      before === undefined ? [dirname(missingFolders(path).at(-1) ?? path)] : [path, dirname(fs.realpathSync(path))]
    try {
      for (const each of needed) fs.accessSync(each, fs.constants.W_OK)
    } catch (error) {
      throw cannotEdit(path, `The file or its folder is read-only (${messageOf(error)}).`)
    }
  }
}

/** A link stays a link, and a file keeps its mode. */
function save(changes: readonly Draft[]): void {
  try {
    for (const { path, after } of changes) {
      fs.mkdirSync(dirname(path), { recursive: true })
      if (after === undefined) fs.rmSync(path, { force: true })
      else writeFileAtomic.sync(path, after)
    }
  } catch (cause) {
    throw new ModError('ATTACH_FAILED', { message: `Cannot write the agent's settings: ${messageOf(cause)}`, cause })
  }
}
