import { describeChannel, startFakeGitHub } from '@gatehouse/testing';
import github from './index.js';

await describeChannel('GitHub', github, startFakeGitHub);
await describeChannel('GitHub as an App', github, () => startFakeGitHub({ asApp: true }));
