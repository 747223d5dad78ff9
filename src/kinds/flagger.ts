import type { Kind } from './kind';

export const FLAGGER: Kind[] = [{ type: 'Canary.flagger.app', makesPods: true, goesLast: true }];
