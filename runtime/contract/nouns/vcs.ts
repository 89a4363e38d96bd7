import { resolve } from 'node:path'
import * as z from 'zod'
import { event, method } from '../rows/define.js'
import type { EventEntries, Fields, SessionFacts } from '../rows/row.js'
import { refusalComesFirst } from '../rows/rules.js'
import { answerOr, count, fields, nonEmpty, optionalFlag, optionalText, texts } from '../rows/shapes.js'

const NO_VCS = 'This host has no version control.'

const here = ({ cwd }: SessionFacts): string => cwd
const nullableText = (): z.ZodNullable<z.ZodString> => z.string().nullable()
const checkout = () => ({ path: nonEmpty(), vcs: nonEmpty(), branch: nullableText().optional() })
const unknown = () => fields({ unknown: nullableText() })

const locating = () => z.object({ path: nonEmpty() })
const diffing = () =>
  z.object({
    path: nonEmpty(),
    vcs: nonEmpty(),
    base: z.enum(['head', 'default']),
    paths: texts().optional(),
    isStatOnly: optionalFlag(),
  })
const isolating = () =>
  z.object({
    name: nonEmpty(),
    from: nonEmpty(),
    for: z.enum(['agent', 'session']),
    base: z.enum(['fresh', 'head']),
    agentId: optionalText(),
    parentAgentId: optionalText(),
  })
const inspecting = () =>
  z.object({
    path: nonEmpty(),
    name: optionalText(),
    vcs: optionalText(),
    since: optionalText(),
    agentId: optionalText(),
  })
const releasing = () =>
  z.object({
    path: nonEmpty(),
    name: nonEmpty(),
    vcs: nonEmpty(),
    isDiscard: z.boolean(),
    reason: z.string(),
    agentId: optionalText(),
  })

function asksAbout<Request extends Fields>(folder: 'path' | 'from', request: z.ZodType<Request, Request>) {
  return method({
    takes: { request },
    pack: (args, { cwd }) => ({ ...args.request, [folder]: resolve(cwd, String(args.request[folder])) }),
  })
}

export const VCS_EVENTS = {
  'vcs.detect': {
    about: 'Asks which repository a path is in.',
    isRaisable: true,
    holdsTurn: true,
    build: () =>
      event({
        input: locating(),
        defaults: { path: here },
        result: fields({
          vcs: nonEmpty(),
          root: nonEmpty(),
          mainRoot: nullableText(),
          revision: nullableText(),
          branch: nullableText(),
          defaultBranch: nullableText(),
          remote: nullableText(),
        }).nullable(),
        neutral: () => null,
        grant: 'vcs',
      }),
  },
  'vcs.diff': {
    about: 'Asks for the changes in a working copy.',
    isRaisable: true,
    holdsTurn: true,
    build: () =>
      event({
        input: diffing(),
        defaults: { path: here, vcs: () => 'git', base: () => 'head' },
        result: z.union(
          [
            fields({
              base: z.unknown(),
              files: z.array(
                fields({
                  path: z.string(),
                  renamedFrom: nullableText(),
                  added: count(),
                  removed: count(),
                  isBinary: z.boolean(),
                  isUntracked: z.boolean(),
                  patch: optionalText(),
                }),
              ),
            }),
            unknown(),
          ],
          'neither { base, files } nor { unknown }',
        ),
        neutral: () => ({ unknown: null }),
        grant: 'vcs',
      }),
  },
  'vcs.isolate': {
    about: 'Asks for a separate working copy, for an agent or the session.',
    isRaisable: true,
    holdsTurn: true,
    build: () =>
      event({
        input: isolating(),
        defaults: { from: here, for: () => 'session', base: () => 'head' },
        result: answerOr('deny', 'path', fields({ ...checkout(), revision: optionalText() })),
        settle: refusalComesFirst('deny'),
        neutral: () => ({ deny: NO_VCS }),
        refuse: (deny) => ({ deny }),
        grant: 'vcs',
      }),
  },
  'vcs.list': {
    about: 'Asks for the working copies of a repository.',
    isRaisable: true,
    holdsTurn: true,
    build: () =>
      event({
        input: locating(),
        defaults: { path: here },
        result: z.array(fields(checkout()), 'an object, not a list'),
        neutral: () => [],
        grant: 'vcs',
      }),
  },
  'vcs.status': {
    about: 'Asks what is uncommitted or unpublished in a working copy.',
    isRaisable: true,
    holdsTurn: true,
    build: () =>
      event({
        input: inspecting(),
        defaults: { path: here },
        result: z.union(
          [
            fields({
              changes: z.array(
                fields({
                  path: z.string(),
                  state: z.enum(['modified', 'added', 'deleted', 'untracked', 'conflict']),
                }),
              ),
              unpublished: count(),
              revision: optionalText(),
            }),
            unknown(),
          ],
          'neither { changes, unpublished } nor { unknown }',
        ),
        neutral: () => ({ unknown: null }),
        grant: 'vcs',
      }),
  },
  'vcs.release': {
    about: 'Asks to remove a separate working copy.',
    isRaisable: true,
    holdsTurn: true,
    build: () =>
      event({
        input: releasing(),
        defaults: { vcs: () => 'git', isDiscard: () => false, reason: () => '' },
        result: answerOr('kept', 'isReleased', fields({ isReleased: z.literal(true), note: optionalText() })),
        settle: refusalComesFirst('kept'),
        neutral: () => ({ kept: NO_VCS }),
        refuse: (kept) => ({ kept }),
        grant: 'vcs',
      }),
  },
} satisfies EventEntries

export const VCS_METHODS = {
  'vcs.detect': () => asksAbout('path', locating()),
  'vcs.diff': () => asksAbout('path', diffing()),
  'vcs.isolate': () => asksAbout('from', isolating()),
  'vcs.list': () => asksAbout('path', locating()),
  'vcs.status': () => asksAbout('path', inspecting()),
  'vcs.release': () => asksAbout('path', releasing()),
}
