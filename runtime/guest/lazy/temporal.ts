import { Temporal, toTemporalInstant } from 'temporal-polyfill/full/implementation'

// The polyfill learns time zones and calendars from the global Intl, and so from the worker.
export default (): object => ({ Temporal, date: { toTemporalInstant } })
