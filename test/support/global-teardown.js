const fs = require('node:fs');

module.exports = async () => fs.rmSync(process.env.TEST_SCRATCH, { recursive: true, force: true });
