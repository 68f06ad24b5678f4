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
    ],
)
def test_an_inflected_word_is_found_beside_the_querys_own_form(write, find, query, inflected):
    write("notes", inflected, f"Also {query}.", *OTHERS)
    assert sorted(find(query)) == sorted([inflected, f"Also {query}."])


def test_terms_are_the_stems_of_the_words_that_carry_meaning():
    assert terms("She was running to the Cafés, 去京都") == ["run", "cafe", "去京", "京都"]
