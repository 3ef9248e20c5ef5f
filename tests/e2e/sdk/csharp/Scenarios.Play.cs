using System;
using System.Collections.Generic;
using System.Linq;
using System.Threading;
using Nestd;
using static Check;

// Ordinary play.
static partial class Scenarios
{
    public static void SeesIds()
    {
        using (NestClient client = Join(new NestOptions { Name = "Zoë 鹊", Room = "den" }))
        {
            client.Until(() => client.View.Figures.Count == 4);
            Equal(string.Join(",", client.View.Figures.Select(it => it.Id).OrderBy(it => it)),
                  ",owl,sloth,statue");
            Figure sloth = client.View.Figures.Single(it => it.Id == "sloth");
            Equal(sloth.GuardianActivity, GuardianActivity.Sleeping);
            Equal(sloth.CreatureActivity, null);
            Equal(client.Map.FindGuardian(sloth.Entity)?.Name, "Sloth");
            Equal(client.Map.Biomes[0].Id, "biome_1");
            Equal(client.Map.Pets[client.Eggs[0].Pet].Id, "chick");
            Equal(client.View.Me.Name, "Zoë 鹊");
            Equal(client.FindPlayer(client.Entity)?.Name, "Zoë 鹊");
            Equal(client.Self?.Entity, client.Entity);
            Equal(client.Room, "den");
            Equal(client.Address, address);
        }
    }

    public static void HearsOfAHeist()
    {
        using (NestClient client = Join())
        {
            var heard = new HashSet<string>();
            uint me = client.Entity, sloth = client.Map.Guardians[0].Entity;
            client.ActionAnswered += it => heard.Add($"{it.Action} {it.Outcome} {it.First}");
            client.EggChanged += it => heard.Add($"egg {it.Egg.Nest} {it.Change}");
            client.ChaseChanged += it => heard.Add($"{it.Guardian} {it.Change} {it.Thief}");
            client.AttributeChanged += it => heard.Add($"{it.Entity} {it.Kind} {it.Value}");
            client.TrapChanged += it => heard.Add($"trap of {it.Trap.Owner} {it.Change}");
            client.Caught += it => heard.Add($"{it.Catcher} {it.CatcherName} caught {it.Entity}");
            client.PlayerChanged += it => heard.Add($"{it.Entity} {it.Change}");

            Take(client, 2);
            client.Until(() => client.GetAttribute(me, "SAE_Chased") == 1);
            client.Until(() => client.View.Chaser?.Id == "sloth");
            client.Act(ActionKind.Trap);
            client.Until(() => client.Traps.Count == 1);
            Until(() => client.Update() && client.GetAttribute(me, "SAE_KnockedUntil") > 0, () =>
            {
                Point to = client.View.Figures[1].Position, from = client.View.Me.Position;
                client.Move(to.X - from.X, to.Z - from.Z);
            });
            Operator($"kill id:{client.Profile.Id}");
            client.Until(() => heard.Contains($"{me} DiedByOperator"));

            string[] expected =
            {
                "TakeEgg Holding True", "TakeEgg Done False", "Trap Done True", "egg 2 Taken",
                $"{me} Carrying 1", $"{sloth} Began {me}", $"trap of {me} Placed",
                $"{sloth} Sloth caught {me}", $"{me} Carrying 0",
            };
            Equal(string.Join(", ", expected.Except(heard)), "");
        }
    }

    public static void ManagesTheBase()
    {
        using (NestClient client = Join())
        {
            Func<uint, OrderAnsweredArgs> answer = id => Await<OrderAnsweredArgs>(
                client, it => client.OrderAnswered += it, it => it.Id == id);
            Item egg = Steal(client, 0);
            OrderAnsweredArgs refusal = answer(client.Upgrade());
            Equal(refusal.Outcome, Outcome.TooFewCoins);
            That(refusal.Text != "" && refusal.Item == null, "words, and no item");

            Equal(answer(client.Place(egg, 1)).Item?.Slot, 1u);
            client.Until(() => client.UnixMs >= client.Profile.Items[0].ReadyUnixMs);
            Equal(answer(client.Hatch(egg)).Item?.Hatched, true);
            Equal(answer(client.Stow(egg)).Item?.Place, Place.Inventory);
            Equal(answer(client.Sell(egg)).Item?.Place, Place.Sold);
            Equal(client.Profile.Items.Count, 0);

            Operator($"give id:{client.Profile.Id} coins 1000000");
            var gift = Await<GiftReceivedArgs>(client, it => client.GiftReceived += it);
            Equal($"{gift.Amount} {gift.Kind} {gift.Item}", "1000000 Coins ");
            Equal(answer(client.Upgrade()).Outcome, Outcome.Done);
            Equal(client.Profile.Progress.TreadmillLevel, 1u);

            That(client.RequestLeaderboard(), "the request to be sent");
            Await<LeaderboardReceivedArgs>(client, it => client.LeaderboardReceived += it);
            That(client.Leaderboard.All(it => it.Player == client.Profile.Id), "nobody else");
        }
    }

    public static void PlaysWithAFriend()
    {
        using (var ann = Join(new NestOptions { Name = "Ann", PartySize = 2, PrivateRoom = true }))
        {
            ann.Until(() => ann.Party != null);
            using (var bob = new NestClient(address, new NestOptions { Party = ann.Party.Code }))
                PlayTogether(ann, bob);
        }
    }

    static void PlayTogether(NestClient ann, NestClient bob)
    {
        Action<Func<bool>> until = isDone => Until(isDone, () => { ann.Update(); bob.Update(); });
        until(() => bob.Party?.Members.Count == 2 && bob.FindBase(ann.Entity) != null);
        That(bob.Party.PrivateRoom && bob.Party.Members.Contains(ann.Entity), "her party");
        PlayerBase empty = bob.FindBase(ann.Entity);

        string pet = ann.Map.Pets[0].Id;
        Operator($"grant name:Ann coins=1 egg={pet}");
        until(() => ann.Profile.Items.Count == 1);
        ann.Place(ann.Profile.Items[0], 1);
        until(() => bob.FindBase(ann.Entity).Slots[1].Pet == pet);
        ann.Hatch(ann.Profile.Items[0]);
        ann.BuySlot();
        until(() => bob.FindBase(ann.Entity).Slots.Count == empty.Slots.Count + 1);
        until(() => bob.FindBase(ann.Entity).Slots[1].Hatched && ann.Profile.SlotsBought == 1);
        Equal($"{ann.Profile.CollectedPets.Single()} [{empty.Slots[1].Pet}]", $"{pet} []");

        var heard = new List<string>();
        bob.ChatReceived += it => heard.Add($"{it.Entity} {it.Chat.Kind} {it.Chat.Id} {it.Text}");
        That(!ann.SayPhrase("no_such") && !ann.Say(""), "neither to be sent");
        That(ann.SayPhrase("wave") && ann.Say("<b>鹊"), "both to be sent");
        until(() => heard.Contains($"{ann.Entity} Text  Ann: <b>鹊"));
        That(heard.Contains($"{ann.Entity} Emote wave Ann waves"), "her wave");

        bob.Block(empty.Player);
        until(() => bob.Profile.BlockedPlayers.Contains(ann.Profile.Id));
        bob.Unblock(empty.Player);
        until(() => bob.Profile.BlockedPlayers.Count == 0);
        ann.Dispose();
        bob.Until(() => bob.FindBase(ann.Entity) == null);
    }

    public static void HearsTheOperator()
    {
        using (NestClient client = Join())
        {
            Operator("say Hello");
            Equal(Await<NoticeReceivedArgs>(client, it => client.NoticeReceived += it).Text,
                  "Hello");

            Operator("set trap.max_per_player=5");
            Await<RulesChangedArgs>(client, it => client.RulesChanged += it);
            Equal(client.Rules.TrapMaxPerPlayer, 5u);

            Operator("event start admin_abuse");
            var special = Await<SpecialEventChangedArgs>(
                client, it => client.SpecialEventChanged += it, it => it.Name == "Admin Abuse");
            That(special.Running, "it to have begun");
            Equal(client.Map.SpecialEvents[special.Index].Id, "admin_abuse");
            That(client.SpecialEvents.Any(it => it.Id == "admin_abuse"), "it to be listed");

            Operator($"ban id:{client.Profile.Id} forever Rude");
            ClosedArgs end = Await<ClosedArgs>(client, it => client.Closed += it);
            Equal($"{end.Error} {end.Goodbye} {client.BanSeconds}", "Goodbye Banned -1");
            That(end.Text.Contains("Rude"), "the reason");
        }
    }

    public static void ComesBackWithASecret()
    {
        var options = new NestOptions { NextSecret = NestOptions.MakeSecret() };
        ulong id;
        using (NestClient first = Join())
        {
            id = first.Profile.Id;
            options.Secret = first.Secret;
            options.ServerKey = first.ServerKey;
        }
        using (NestClient again = Join(options))
            Equal($"{again.Profile.Id} {again.Secret}", $"{id} {options.NextSecret}");

        string key = options.ServerKey;
        options.ServerKey = NestOptions.MakeSecret();
        var deceived = new NestClient(address, options);
        Equal(Throws<NestException>(() => deceived.Until(() => false)).Code, ErrorCode.WrongKey);
        Equal(deceived.ServerKey, key);
    }

    public static void RemembersTheGuest()
    {
        try
        {
            Join(new NestOptions { GuestDirectory = "guests" }).Dispose();
        }
        catch (NestException failure)
        {
            Console.WriteLine(failure.Message);
        }
    }

    public static void LinksItsGuest(string token)
    {
        var guest = new NestOptions { GuestDirectory = "g" };
        var link = new NestOptions { GuestDirectory = "g", Token = token, Link = true };
        Func<NestOptions, ulong> visit = options =>
        {
            using (NestClient client = Join(options))
                return client.Profile.Id;
        };
        using (NestClient client = Join(guest))
            Steal(client, 0);
        using (var client = new NestClient(address, link))
        {
            Await<LinkedArgs>(client, it => client.Linked += it);
            Equal($"{client.Profile.Id} {client.Profile.Items.Count} {client.Secret}", "1 1 ");
            Operator("grant account:ada coins=5 slots=2 entitlement=vip reason=Thanks");
            var heard = Await<GrantReceivedArgs>(client, it => client.GrantReceived += it);
            Equal($"{heard.Grant.Coins} {heard.Reason} {client.Profile.ExtraSlots}", "5 Thanks 2");
            That(client.HasEntitlement("vip") && !client.HasEntitlement("vi"), "just that one");
            Operator("player rename account:ada Robin");
            Await<PlayerRenamedArgs>(client, it => client.PlayerRenamed += it);
            Equal(client.Profile.Name, "Robin");
        }

        ulong second = visit(guest);
        That(second != 1 && visit(guest) == second, "a new guest, who is remembered");
        using (var client = new NestClient(address, link))
        {
            Await<ClosedArgs>(client, it => client.Closed += it);
            Equal(client.Conflict?.Account.Name, "Robin");
            link.Keep = client.Conflict.Value.Guest.Id;
        }
        Equal($"{visit(link)} {visit(guest)}", $"{second} 1");

        link.GuestDirectory = "empty";
        Equal(visit(link), second);
    }

    public static void PlaysWithMods()
    {
        using (NestClient client = Join())
        {
            Mods mods = client.Mods;
            Equal(mods.Tools.Single(it => it.Id == "drink_potion").CooldownSeconds, 20);
            Equal($"{mods.ShopItems[0].Name} {mods.ShopItems[0].Price}", "Speed potion 250");
            Equal(mods.Attributes.Single(it => it.Id == "potions").Name, "Potions");

            client.Until(() => client.Profile.Progress.Coins == 500);
            That(client.Buy("speed_potion") != 0 && client.Buy("speed_potion") == 0, "just one");
            client.Until(() => client.Profile.Progress.Coins == 250);
            client.Until(() => client.GetAttribute(client.Entity, "potions") == 1);
            client.UseTool("drink_potion");
            Equal(Await<ToolUsedArgs>(client, it => client.ToolUsed += it).Id, "drink_potion");
            client.Until(() => client.ToolSeconds("drink_potion") > 0);
            client.Until(() => client.View.SpeedSeconds > 0);

            Func<string, ModMessageReceivedArgs> echo = json =>
            {
                That(client.SendToMod("echo", json), "it to be sent");
                return Await<ModMessageReceivedArgs>(client, it => client.ModMessageReceived += it);
            };
            Equal(echo("{\"word\": \"ho\", \"times\": 2}").Json, "{\"words\":\"hoho\"}");
            That(echo("{}").Refusal != "", "a refusal");
        }
    }

    public static void JoinsWithAToken(string token)
    {
        using (NestClient client = Join(new NestOptions { Token = token, GuestDirectory = "g" }))
        {
            Equal(client.Secret, null);
            client.RenewToken(token);
            Throws<NestException>(() => client.RenewToken(""));
        }
    }

    static object kept; // so that no compiler drops the allocation

    // One heist shows it every text and has the code compiled. A second is measured.
    public static void AllocatesNothing()
    {
        using (NestClient client = Join(), other = Join())
        {
            int read = 0, events = 0;
            bool wasRefused = false; // on a busy machine, in words that are new
            client.ActionAnswered += it => wasRefused |= it.Text != "";
            client.AttributeChanged += it => events += it.Name.Length;
            client.EggChanged += it => events++;
            Steal(client, 0);
            events = 0;
            Action frame = () =>
            {
                other.Update();
                client.Update();
                if (client.View.Me.Egg == null)
                    Fetch(client, 1);
                else
                    client.Move(0, client.View.Me.Position.Z > 0 ? -1 : 1);
                client.Look(1, 0, 0);
                read += ReadEverything(client);
                Thread.Sleep(2);
            };
            frame();

            for (int i = 0; i < 600 || (client.View.Me.Egg == null && i < 10000); i++)
            {
                wasRefused = false;
                long bytes = CountAllocatedBytes(frame);
                That(bytes == 0 || wasRefused, $"frame {i} not to allocate {bytes} bytes");
            }
            That(client.View.Me.Egg != null && events > 0 && read > 0, "real play");

            Action wasteful = frame + (() => kept = new object());
            That(CountAllocatedBytes(wasteful) > 0 && kept != null, "one object to be noticed");
        }
    }

    static long CountAllocatedBytes(Action action)
    {
        long before = GC.GetAllocatedBytesForCurrentThread();
        action();
        return GC.GetAllocatedBytesForCurrentThread() - before;
    }

    static int ReadEverything(NestClient client)
    {
        int sum = client.Room.Length + client.Status.Text.Length + (int)client.Rules.TickRate;
        foreach (Figure figure in client.View.Figures)
            sum += figure.Name.Length + figure.Id.Length + (figure.Egg == null ? 0 : 1);
        foreach (Egg egg in client.Eggs)
            sum += client.Map.Pets[egg.Pet].Name.Length;
        foreach (Player player in client.Players)
            sum += player.Name.Length + (int)client.GetAttribute(player.Entity, "SAE_Carrying");
        foreach (Item item in client.Profile.Items)
            sum += item.Id.Length + item.Pet.Length;
        return sum + client.Profile.Name.Length;
    }
}
