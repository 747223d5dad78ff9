import { UserError } from '../../base/errors';

/** Why we cannot tell what Argo CD makes of an Application, which then stays as it is. It follows the word "since". */
export class Unknowable extends UserError {}
