import unicodedata

import pytest

from memfabric.search.words import terms

OTHERS = ("The boiler was serviced.", "Der Zug fährt um acht.", "今天天气很好", "Завтра будет дождь.")


@pytest.mark.parametrize(
    ("query", "text"),
    [
        ("painting", "She paints on Sundays."),
        ("buy", "Bought a kettle."),
        ("children", "One child, aged six."),
        ("mum", "Mother turns seventy."),
        ("colour", "Her favorite color is green."),
        ("road trip", "A roadtrip through Wales."),
        ("wifi", "The Wi-Fi is in the hall."),
        ("e-bike", "Bought an ebike."),
        ("Tshirt", "Größe M für ein T-Shirt."),
        ("resturant", "That restaurant by the river."),
        ("runnign", "Runs every morning."),
        ("Lisbo", "Flights to Lisbon."),
        ("Li", "Flights to Lisbon."),
        ("Sarah's", "Sarah is a vet."),
        ("Zahnarzt", "Zahnarzttermin am Montag."),
        ("Termin", "Zahnarzttermin am Montag."),
        ("Arzt", "Der Zahnarzt heißt Berger."),
        ("Zahnarzttermin", "Termin beim Zahnarzt."),
        ("Schwester", "Ich habe zwei Schwestern."),
        ("Schwestern", "Meine Schwester heißt Anna."),
        ("Hunden", "Unser Hund ist alt."),
        ("Muenchen", "Anna wohnt in München."),
        ("Munchen", "Anna wohnt in München."),
        ("München", "Anna wohnt in Muenchen."),
        ("STRASSE", "Die Straße ist gesperrt."),
        ("cafe", "Le café du coin."),
        ("café", unicodedata.normalize("NFD", "Le café du coin.")),
        ("école", "Il va à l’école."),
        ("Lodz", "Mieszka w mieście Łódź."),
        ("Tromso", "Ferie i Tromsø."),
        ("istanbul", "İstanbul çok güzel."),
        ("Nguyen", "Nguyễn là bạn tôi."),
        ("сестра", "Подарок для сестры."),
        ("елка", "Ёлка стоит дома."),
        ("αθηνα", "Ταξίδι στην Αθήνα."),
        ("كتاب", "قرأت الكِتاب أمس"),
        ("שלום", "שָׁלוֹם לכולם"),
        ("किताब", "मेरी किताबें नई हैं।"),
        ("京都", "我下个月去京都看朋友"),
        ("猫", "猫が好きです"),
        ("我的猫叫什么", "家里养了一只猫"),
        ("ｺｰﾋｰ", "毎朝コーヒーを飲む"),
        ("iphone", "新しいiPhoneを買った"),
        ("서울", "다음 달에 서울에서 만나요"),
        ("집에", "집이 크다"),
        ("กาแฟ", "ฉันชอบดื่มกาแฟตอนเช้า"),
        ("c++", "Writes C++ at work."),
        ("C++", "The engine is C++20."),
        ("C#", "Moved to C#12."),
        ("C++", "我用C++写代码"),
        ("dotnet", "The API is on ASP.NET."),
        (".NET", "Runs dotnet build."),
        ("covid19", "Had COVID-19."),
        ("كتاب", "والكتاب جديد"),
        ("والكتاب", "كتاب جديد"),
        ("בוטנים", "אני אלרגי לבוטנים"),
        ("ירושלים", "גרה בתל אביב ובירושלים"),
        ("לבוטנים", "אוהב בוטנים"),
        ("failed", "The log says \x1b[31mfailed\x1b[0m."),
        ('"Yesterday"', "Sings Yesterday."),
        ("The Who", "Saw The Who live."),
    ],
)
def test_a_word_is_found_however_it_is_written(write, find, query, text):
    write("notes", text, *OTHERS)
    assert find(query)[0] == text


@pytest.mark.parametrize(
    ("query", "text", "other"),
    [
        ("京都", "去京都看朋友", "东京很大"),
        ("काम", "आज काम है", "पानी कम है"),
        ("C#", "Writes C# daily.", "Writes C daily."),
        (".NET", "The API is on .NET 8.", "Net income is up."),
        ("car", "The car is red.", "The carpet is red."),
        ("Where does Will live?", "Will has a flat.", "Sam has a flat."),
    ],
)
def test_a_different_word_is_not_found(write, find, query, text, other):
    write("notes", text, other)
    assert find(query) == [text]


@pytest.mark.parametrize(
    ("query", "inflected"),
    [
        ("alergia", "Mam alergię na orzechy."),
        ("alergię", "To alergia na orzechy."),
        ("allergia", "Kerroin allergiasta."),
        ("pähkinä", "Olen allerginen pähkinöille, eikä pähkinää saa olla."),
        ("alerji", "Fıstığa alerjim var."),
        ("kitap", "Kitapları sever."),
        ("alérgico", "Es alérgica a las nueces."),
        ("trabajar", "Trabajo en Madrid."),
        ("voyager", "Elle voyageait souvent."),
        ("déménager", "Elle a déménagé."),
        ("Allergie", "Hat zwei Allergien."),
        ("Häuser", "Das Haus ist alt."),
        ("nodejs", "Uses Node.js."),
        ("αλλεργία", "Έχω αλλεργίες."),
        ("თბილისი", "თბილისში ვცხოვრობ."),
        ("Երևան", "Ապրում եմ Երևանում."),
        ("ঢাকা", "আমি ঢাকায় থাকি"),
        ("சென்னை", "நான் சென்னையில் வசிக்கிறேன்"),
    ],
)
def test_an_inflected_word_is_found_beside_the_querys_own_form(write, find, query, inflected):
    write("notes", inflected, f"Also {query}.", *OTHERS)
    assert sorted(find(query)) == sorted([inflected, f"Also {query}."])


@pytest.mark.parametrize(
    ("one", "other"),
    [
        *[("Hunden", "Hund"), ("Kindern", "Kind"), ("Autos", "Auto"), ("Tagen", "Tag"), ("Frauen", "Frau")],
        *[("kota", "kot"), ("domu", "dom"), ("mamy", "mama"), ("lekami", "leki"), ("pracy", "praca")],
        *[("talossa", "talo"), ("koiran", "koira"), ("autolla", "auto"), ("kissalle", "kissa")],
        *[("evde", "ev"), ("kediler", "kedi"), ("okulda", "okul"), ("annem", "anne"), ("işte", "iş")],
        *[("gato", "gata"), ("hijos", "hija"), ("comer", "comemos"), ("vivir", "vivo"), ("meses", "mes")],
        *[("aimer", "aimait"), ("amie", "amis"), ("jouer", "jouait"), ("noire", "noirs"), ("finir", "fini")],
        *[("jeu", "jeux"), ("cheval", "chevaux"), ("travail", "travaux"), ("nuez", "nueces"), ("huis", "huizen")],
        *[("reunião", "reuniões"), ("kitap", "kitabı"), ("çocuk", "çocuğu")],
        *[("kardeş", "kardeşim"), ("süt", "sütü"), ("lek", "leków"), ("orzech", "orzechów"), ("correr", "corrió")],
    ],
)
def test_forms_of_a_short_stem_find_each_other(write, find, one, other):
    write("notes", f"1 {one}.", f"2 {other}.", *OTHERS)
    assert sorted(find(one)) == sorted(find(other)) == [f"1 {one}.", f"2 {other}."]


def test_a_short_stem_ranks_lower_and_joins_no_english_words(write, find):
    write("notes", "Unser Hund ist alt.", "Mit Hunden spielt Anna gern.", "The cost is high.", "Costa, in Lyon.")
    assert find("Hunden") == ["Mit Hunden spielt Anna gern.", "Unser Hund ist alt."]
    assert (find("Costa"), find("cost")) == (["Costa, in Lyon."], ["The cost is high."])


def test_terms_are_the_stems_of_the_words_that_carry_meaning():
    assert terms("She was running to the Cafés, 去京都") == ["run", "cafe", "去京", "京都"]
