import * as path from 'node:path';
import { describeWithProgram } from '../support/optional';
import { GATE, Site, task, web } from './deploy/site';
import { command, get, until } from './support';

describeWithProgram('tmux')('in a terminal of 80 columns', () => {
  test('it asks first, draws the waves below the logs, and leaves one board behind on Ctrl-C', async () => {
    const site = new Site({ production: true }).synth((shop) => {
      web(shop, 'web', { dependsOn: [task(shop, 'migrate', `printf '%0100d\\n\\033[2Jstep 1\\n' 0; ${GATE}`)] });
    });
    const tmux = (...args) => command('tmux')(['-u', '-f', '/dev/null', '-S', path.join(site.dir, 'tmux'), ...args]);
    const screen = () => tmux('capture-pane', '-p', '-S', '-');
    const shows = (pattern) =>
      until(`the screen to show ${pattern}`, async () => pattern.test(await screen()), { explain: screen });
    const script = 'trap : INT; for run in 1 2; do "$@"; echo "exit $?"; done; read -r';
    const deploy = [process.execPath, ...site.argsOf('deploy')];
    await tmux('new-session', '-d', '-x', '80', '-y', '24', '-c', site.dir, 'bash', '-c', script, '-', ...deploy);
    try {
      await shows(/production stage \S+\? \[y\/N\]/);
      await tmux('send-keys', 'Enter');
      await shows(/nothing was changed\nexit 1\n[^]*\[y\/N\]/);
      expect(await get('Namespace', site.namespace)).toBeUndefined();

      await tmux('send-keys', 'y', 'Enter');
      await shows(
        /shop\/migrate \| step 1\n\nshop\n {2}> wave -1 {2}1 created +\d\w+\n {6}Job migrate: running +\d\w+\n {2}· wave 0\n/,
      );
      await tmux('send-keys', 'C-c');
      await shows(/Job migrate in \S+: running\n.*\nexit 130/);
      expect((await screen()).match(/wave -1|^shop$/gm)).toEqual(['shop', 'wave -1']);
    } finally {
      await tmux('kill-session');
    }
  });
});
