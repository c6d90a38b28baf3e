import { describeChannel, startFakeDiscord } from '@gatehouse/testing';
import discord from './index.js';

await describeChannel('Discord', discord, startFakeDiscord);
