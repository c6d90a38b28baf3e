import { describeChannel, startFakeTeams } from '@gatehouse/testing';
import teams from './index.js';

await describeChannel('Teams', teams, startFakeTeams);
